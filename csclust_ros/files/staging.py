"""Output that appears whole or not at all."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from csclust_ros.errors import InputError

FLEET_FILES = ("assignments.csv", "report.json")
GOLD_FILES = ("labels.csv", "hierarchy.csv", "model.json", "sample.json", "report.json")


def check_output(folder: Path, names: Sequence[str], inputs: Iterable[Path | str | None]) -> None:
    """Refuses to write files of these names over an input, or over another kind of result."""
    targets = [folder / name for name in names if (folder / name).exists()]
    for source in (Path(path) for path in inputs if path and Path(path).exists()):
        if any(map(source.samefile, targets)):
            raise InputError(f"--out {folder} would overwrite the input {source}: choose another")
    if (folder / "report.json").exists() and not (folder / names[0]).exists():
        raise InputError(
            f"{folder} has the report.json of another kind of run: choose another --out"
        )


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
