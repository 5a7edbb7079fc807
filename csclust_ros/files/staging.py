"""Output that appears whole or not at all."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from csclust_ros.errors import InputError


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only if the block ends without an error."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder)
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write into {folder}: {cause}") from None
    with scratch:
        yield Path(scratch.name)
        for file in Path(scratch.name).iterdir():
            if (folder / file.name).is_dir():
                raise InputError(f"cannot write {folder / file.name}: it is a folder")
            _flush(file)
        try:
            _move(Path(scratch.name), folder)
        except KeyboardInterrupt:  # stopping now would leave files of two runs side by side
            _move(Path(scratch.name), folder)
            raise


def _flush(file: Path) -> None:
    """Otherwise a power cut could leave an empty file in place of the earlier one."""
    descriptor = os.open(file, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _move(scratch: Path, folder: Path) -> None:
    for file in sorted(scratch.iterdir()):
        file.replace(folder / file.name)
