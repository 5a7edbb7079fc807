"""A UTF-8 file of bounded size."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from csclust_ros.errors import InputError

MAX_FILE_BYTES = 500_000_000


@contextmanager
def open_text(path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[TextIO]:
    """Every kind of line end reads as a newline."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # 0 for a pipe
            if size > limit or len(data := file.read(-1 if size else limit + 1)) > limit:
                raise InputError(f"{path} is larger than the limit of {limit // 10**6:,} MB")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if b"\0" in data:
        raise InputError(f"{path} is {_no_text(path, data)}")
    try:
        yield io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is {_no_text(path, data)}") from None


def _no_text(path: Path, data: bytes) -> str:
    import mimetypes
    import zipfile

    kind, packing = mimetypes.guess_type(path)
    if packing:
        return f"compressed with {packing}: unpack it first"
    if zipfile.is_zipfile(io.BytesIO(data)):
        return "a workbook or a zip archive, not text: export the table as CSV, or unpack it"
    # Text in UTF-16 has no two NUL bytes in a row, and text in one byte a letter has none at all.
    if b"\0\0" in data or (kind or "").startswith(("image/", "application/vnd")):
        return "not a text file: export its content as one, such as CSV for a table"
    return "not UTF-8 text: save it with that encoding"


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    with open_text(path, limit) as text:
        return text.read()
