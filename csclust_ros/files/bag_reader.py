"""The messages of a bag: rosbag2 in MCAP or SQLite, as a folder or a lone file, or ROS 1's."""

from __future__ import annotations

import logging
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from csclust_ros.errors import InputError
from csclust_ros.files.bag_writer import NO_ROSBAGS, typestore
from csclust_ros.files.grids import GRID_TYPE

STORAGE_SUFFIXES = (".mcap", ".db3", ".bag")
EMPTY_STRING = b"\1\0\0\0\0"  # in CDR
MCAP_MAGIC = b"\x89MCAP0\r\n"
MCAP_RECORD = struct.Struct("<BQ")  # its kind, and the length of what follows
MCAP_DATA = (1, 3, 4, 5, 6, 7, 9, 12)  # the kinds of record that come before a file's index
MCAP_FOOTER = MCAP_RECORD.pack(2, 20) + bytes(20) + MCAP_MAGIC  # of a file with no index
REPAIR = "if a crash cut it short, repair it with ros2 bag reindex or rosbag reindex"

log = logging.getLogger(__name__)
Wanted = Callable[[str, str], bool]  # of a topic and its type
Stored = Iterator[tuple[Any, int, bytes]]  # as rosbags gives them: connection, time and data


class Entry(NamedTuple):
    topic: str
    kind: str
    nanoseconds: int
    message: Any  # bytes for a Packet or an OccupancyGrid


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix in STORAGE_SUFFIXES


def read_bag(path: Path, wanted: Wanted) -> Iterator[Entry]:
    try:
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError(NO_ROSBAGS) from None
    if not path.exists():
        raise InputError(f"{path} does not exist")
    is_ros1 = path.suffix == ".bag" and path.is_file()
    types = get_typestore(Stores.ROS1_NOETIC) if is_ros1 else typestore()
    try:
        for connection, time, data in (_ros1 if is_ros1 else _ros2)(path, wanted):
            topic, kind = f"/{connection.topic.lstrip('/')}", connection.msgtype
            read = types.deserialize_ros1(data, kind) if is_ros1 else _message(types, data, kind)
            yield Entry(topic, kind, time, read)
    except InputError:
        raise
    except Exception as error:  # each storage format and codec has errors of its own
        raise InputError(f"{path} is not a whole bag ({error}): {REPAIR}") from None


def _ros1(path: Path, wanted: Wanted) -> Stored:
    from rosbags.rosbag1 import Reader

    with Reader(path) as reader:
        yield from _messages(reader.messages, reader.connections, wanted)


def _ros2(path: Path, wanted: Wanted) -> Stored:
    from rosbags.rosbag2 import Reader

    with ExitStack() as stack:
        try:
            reader: Any = stack.enter_context(Reader(path))
        except Exception as error:
            yield from _unfinished(path, wanted, error)
            return
        # rosbags would pass over a topic whose QoS in metadata.yaml is not that in its storage.
        storages = reader.storage.storages if path.is_dir() else [reader]
        connections = [connection for storage in storages for connection in storage.connections]
        yield from _messages(reader.messages, connections, wanted)


def _messages(
    read: Callable[[list[Any]], Stored], connections: list[Any], wanted: Wanted
) -> Stored:
    chosen = [c for c in connections if wanted(c.topic, c.msgtype)]
    yield from read(chosen) if chosen else ()


def _unfinished(path: Path, wanted: Wanted, error: Exception) -> Stored:
    """A crash or a full disk leaves no metadata.yaml, and an MCAP file with no end."""
    from rosbags.rosbag2 import Reader

    if path.is_dir():
        parts = [file for file in path.iterdir() if file.suffix in (".mcap", ".db3")]
        if not parts and (path / "metadata.yaml").exists():
            raise error
        if not parts:
            raise InputError(f"{path} is a directory with no bag in it")
        log.warning("%s was not closed properly, so its storage files are read as they are", path)
        for part in sorted(parts, key=lambda file: (len(file.name), file.name)):
            yield from _ros2(part, wanted) if part.stat().st_size or len(parts) == 1 else ()
        return
    if path.suffix != ".mcap":
        raise error
    with TemporaryDirectory() as folder:
        if not _copy_whole_records(path, mended := Path(folder, path.name)):
            raise error
        log.warning("%s is cut short, and is read up to there", path)
        with Reader(mended) as reader:
            storage: Any = reader.storage
            yield from _messages(storage.messages_scan, reader.connections, wanted)


def _copy_whole_records(source: Path, target: Path) -> bool:
    """As an MCAP file with an end. Returns whether there were any but its header."""
    left, count = source.stat().st_size - len(MCAP_MAGIC), 0
    with source.open("rb") as cut, target.open("wb") as whole:
        whole.write(cut.read(len(MCAP_MAGIC)))
        while left >= MCAP_RECORD.size:
            kind, length = MCAP_RECORD.unpack(start := cut.read(MCAP_RECORD.size))
            left -= MCAP_RECORD.size + length
            if left < 0 or kind not in MCAP_DATA:
                break
            whole.write(start + cut.read(length))
            count += 1
        whole.write(MCAP_FOOTER)
    return count > 1


def _message(types: Any, data: bytes, kind: str) -> Any:
    data = bytes(data)
    if kind in ("csclust_ros/msg/Packet", GRID_TYPE):
        return data
    if kind == "csclust_ros/msg/Coalition":
        with suppress(Exception):
            return types.deserialize_cdr(data, kind)
        data += bytes(-len(data) % 4) + EMPTY_STRING  # in a bag of format 1 it ends before its task
    return types.deserialize_cdr(data, kind)
