"""GOLD's values as ROS messages, and back. What cannot be read raises InputError."""

from __future__ import annotations

from array import array
from dataclasses import fields
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

import csclust_ros.msg as msg
from csclust_ros.errors import InputError
from csclust_ros.gold.ids import IdMemory
from csclust_ros.gold.model import Model
from csclust_ros.gold.summary import Summary, check_format
from csclust_ros.nodes.messages import MARKER_LIFETIME, colour

MAX_BYTES = 32_000_000
MAX_RECALLED_ID = 2**30  # which leaves room for new ones in an int32
_TYPE_CODES = {"counts": "Q", "clusters": "H", "levels": "H"}
_MODEL_ARRAYS = [field.name for field in fields(Model) if field.name != "columns"]


def decoded(data: bytes, kind: Any) -> Any:
    if len(data) > MAX_BYTES:
        raise InputError(f"it has over {MAX_BYTES:,} bytes")
    try:
        message = deserialize_message(data, kind)
    except (RuntimeError, ValueError, MemoryError, SystemError):
        raise InputError(f"it is no {kind.__name__}") from None
    check_format(message.format)
    return message


def check_frame(header: Header, frame: str) -> None:
    if header.frame_id.lstrip("/") != frame.lstrip("/"):
        raise InputError(f"it is in the frame {header.frame_id[:64]!r}, but frame is {frame!r}")


def summary_message(
    header: Header, client: str, boot: int, sequence: int, summary: Summary | None
) -> msg.GoldSummary:
    message = msg.GoldSummary(header=header, client_id=client, boot=boot, sequence=sequence)
    if summary:
        message.columns, message.metric = list(summary.columns), summary.metric.tolist()
        message.counts = _flat(summary.counts, "I")
        message.means, message.variances = _flat(summary.means), _flat(summary.variances)
    return message


def read_summary(message: msg.GoldSummary) -> Summary | None:
    if not (message.counts or message.means or message.variances):
        return None
    means, variances = (_matrix(message, name) for name in ("means", "variances"))
    return Summary(message.columns, message.metric, message.counts, means, variances)


def fill_result(message: msg.GoldResult, model: Model, memory: IdMemory) -> None:
    message.columns, message.ids = list(model.columns), _flat(memory.ids[: memory.live], "i")
    for name in _MODEL_ARRAYS:
        setattr(message, name, _flat(getattr(model, name), _TYPE_CODES.get(name, "d")))
    held = message.memory
    held.columns, held.ids = list(memory.columns), _flat(memory.ids, "i")
    held.centres, held.deviations = _flat(memory.centres), _flat(memory.deviations)
    held.live, held.next_id = memory.live, memory.next_id


def read_model(message: msg.GoldResult) -> Model | None:
    if len(message.ids) != len(message.counts):
        raise InputError(f"it has {len(message.ids)} ids for {len(message.counts)} clusters")
    arrays = {name: getattr(message, name) for name in _MODEL_ARRAYS}
    return Model(message.columns, **arrays) if message.counts else None


def read_memory(message: msg.GoldIds) -> IdMemory:
    if not 0 <= message.next_id <= MAX_RECALLED_ID:
        raise InputError(f"next_id = {message.next_id}, but it must be from 0 to {MAX_RECALLED_ID}")
    centres, deviations = (_matrix(message, name) for name in ("centres", "deviations"))
    ids = np.array(message.ids, np.int64)
    return IdMemory(tuple(message.columns), ids, centres, deviations, message.live, message.next_id)


def markers(header: Header, model: Model | None, ids: np.ndarray) -> MarkerArray:
    """Each cluster as an ellipsoid of two deviations, with its id above it.

    The axes are the columns x, y and z, or else the first three.
    """
    made = [Marker(header=header, action=Marker.DELETEALL)]
    if model is None:
        return MarkerArray(markers=made)
    names = ("x", "y", "z") if {"x", "y"} <= set(model.columns) else model.columns[:3]
    centres, sizes = np.zeros((2, len(ids), 3))
    for axis, column in enumerate(model.columns.index(n) for n in names if n in model.columns):
        centres[:, axis], sizes[:, axis] = model.centres[:, column], 4 * model.deviations[:, column]
    extent = max(np.ptp(centres, axis=0).max(), sizes.max()) or 1.0
    for number, centre, size in zip(ids.tolist(), centres, sizes.clip(extent / 100), strict=True):
        above = centre + np.array([0, 0, size[2] / 2 + extent / 40])
        for space, kind, place, scale, alpha in (
            ("clusters", Marker.SPHERE, centre, size, 0.5),
            ("ids", Marker.TEXT_VIEW_FACING, above, np.array([0, 0, extent / 25]), 1.0),
        ):
            marker = Marker(header=header, ns=space, id=number, type=kind, lifetime=MARKER_LIFETIME)
            marker.pose.position.x, marker.pose.position.y, marker.pose.position.z = place.tolist()
            marker.scale.x, marker.scale.y, marker.scale.z = scale.tolist()
            marker.color, marker.text = colour(number, alpha), str(number) * (space == "ids")
            made.append(marker)
    return MarkerArray(markers=made)


def _flat(values: np.ndarray, code: str = "d") -> array:
    """As an array of the field's own type, which rclpy takes without checking each value."""
    return array(code, values.astype(code).tobytes())


def _matrix(message: Any, name: str) -> np.ndarray:
    values, width = np.array(getattr(message, name)), len(message.columns)
    if not width or len(values) % width:
        raise InputError(f"{name} has {len(values)} values, but there are {width} columns")
    return values.reshape(-1, width)
