"""Writes a standard rosbag2 in MCAP, with type definitions and QoS.

What was written more than a moment ago is in the file, so that it outlasts a crash.
"""

from __future__ import annotations

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from csclust_ros.errors import InputError
from csclust_ros.share import share_path

BAG_FORMAT = 2
FORMAT_KEY = "csclust_format"
FLUSH_SECONDS = 0.5
NO_ROSBAGS = "bags need the rosbags library: pip install rosbags"


def typestore() -> Any:
    """The standard message types and this package's."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_KILTED)
    definitions: dict[str, Any] = {}
    for path in share_path("msg").glob("*.msg"):
        definitions |= get_types_from_msg(path.read_text(), f"csclust_ros/msg/{path.stem}")
    store.register(definitions)
    return store


class BagWriter:
    def __init__(self, writer: Any) -> None:
        self._writer, self._types = writer, typestore()
        self._connections: dict[str, Any] = {}
        self._unflushed_since: float | None = None

    def write(self, topic: str, kind: str, profile: str, nanoseconds: int, data: bytes) -> None:
        """`profile` is latched, reliable or best_effort."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._types, offered_qos_profiles=[_qos(profile)]
            )
        self._writer.write(self._connections[topic], nanoseconds, data)
        self._unflushed_since = self._unflushed_since or time.monotonic()

    def flush(self) -> None:
        """Call it often. rosbags by itself holds messages back until they fill a megabyte."""
        if self._unflushed_since and time.monotonic() > self._unflushed_since + FLUSH_SECONDS:
            storage, self._unflushed_since = self._writer.storage, None
            if storage.chunk.bio.tell():
                storage.close_chunk()
            storage.bio.flush()


@contextmanager
def open_bag(folder: Path) -> Iterator[BagWriter]:
    """The bag is closed properly however the block ends, so an interrupted run keeps its rounds."""
    try:
        from rosbags.rosbag2 import StoragePlugin, Writer
    except ImportError:
        raise InputError(NO_ROSBAGS) from None
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already, and a bag is never overwritten")
    if folder.exists():
        folder.rmdir()
    writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_custom_data(FORMAT_KEY, str(BAG_FORMAT))
    writer.open()
    try:
        try:
            yield BagWriter(writer)
        except OSError:  # an index behind a half-written chunk would hide where the damage is
            with suppress(OSError):
                writer.abort()
            raise
        finally:
            if writer.storage:
                writer.close()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(f"{folder} ends here, and opens up to here: {error.strerror}") from None


def _qos(profile: str) -> Any:
    from rosbags import interfaces as bag

    forever = bag.QosTime(9223372036, 854775807)
    return bag.Qos(
        bag.QosHistory.KEEP_LAST,
        1 if profile == "reliable" else 100,
        bag.QosReliability.BEST_EFFORT if profile == "best_effort" else bag.QosReliability.RELIABLE,
        bag.QosDurability.TRANSIENT_LOCAL if profile == "latched" else bag.QosDurability.VOLATILE,
        forever,
        forever,
        bag.QosLiveliness.AUTOMATIC,
        forever,
        avoid_ros_namespace_conventions=False,
    )
