"""Where the package's models, launch files and configuration are installed."""

from __future__ import annotations

from pathlib import Path

from csclust_ros.errors import InputError


def share_path(relative: str) -> Path:
    """A shipped file, in the checkout or under the prefix that pip or colcon installed to."""
    package = Path(__file__).resolve().parent
    roots = [package.parent, *(prefix / "share" / package.name for prefix in package.parents)]
    for root in roots:
        if (root / "package.xml").exists() and (root / relative).exists():
            return root / relative
    raise InputError(f"{relative} is missing from this installation: install csclust_ros again")
