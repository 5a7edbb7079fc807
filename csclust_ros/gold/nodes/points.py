"""A client's rows from clouds, poses and matrices, and back out as a labelled cloud."""

from __future__ import annotations

from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Float32MultiArray, Float64MultiArray, Header

from csclust_ros.errors import InputError
from csclust_ros.gold.columns import MAX_COLUMNS, MAX_VALUE, checked_names, numbered, shown

KINDS = {
    "sensor_msgs/msg/PointCloud2": PointCloud2,
    "geometry_msgs/msg/PoseArray": PoseArray,
    "std_msgs/msg/Float64MultiArray": Float64MultiArray,
    "std_msgs/msg/Float32MultiArray": Float32MultiArray,
}
AXES = ("x", "y", "z")
_DATATYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), PointField.INT8))


@dataclass(frozen=True, slots=True)
class Points:
    columns: tuple[str, ...]
    rows: np.ndarray  # (n, d), all finite
    places: np.ndarray  # (n,) of each row in the message that it came in

    def after(self, earlier: Points | None, window: int) -> Points:
        """The latest `window` rows of both."""
        both = [earlier, self] if earlier and earlier.columns == self.columns else [self]
        rows, places = zip(*((points.rows, points.places) for points in both), strict=True)
        return Points(
            self.columns, np.concatenate(rows)[-window:], np.concatenate(places)[-window:]
        )


def read_points(message: Any, fields: tuple[str, ...], transform: Any = None) -> Points:
    """Rows that are not finite are left out, whatever the message says of them."""
    if isinstance(message, (PointCloud2, PoseArray)):
        read = _cloud if isinstance(message, PointCloud2) else _poses
        columns, rows = read(message, fields or AXES)
        if transform and (axes := [axis for axis in AXES if axis in columns]):
            moved = _transformed(read(message, AXES)[1], transform)
            rows[:, [columns.index(axis) for axis in axes]] = moved[:, [*map(AXES.index, axes)]]
    else:
        columns, rows = _matrix(message, fields)
    if any(name in ("cluster", "row") or name.startswith("level_") for name in columns):
        raise InputError("cluster, row and level_N name fields of the output, so no column may")
    places = np.flatnonzero((np.abs(rows) <= MAX_VALUE).all(axis=1))
    return Points(checked_names(columns), rows[places], places)


def labelled_cloud(
    header: Header, points: Points, clusters: np.ndarray, levels: np.ndarray
) -> PointCloud2:
    """`clusters` is (n,) and `levels` (levels, n). RViz needs x, y and z, as float32."""
    values = dict(zip(points.columns, points.rows.T, strict=True))
    if "x" in values and "y" in values:
        values.setdefault("z", 0)
    layout = [(name, "<f4" if name in AXES else "<f8") for name in values]
    labels = {"cluster": clusters, "row": points.places}
    labels |= {f"level_{level}": own for level, own in enumerate(levels)}
    cells = np.zeros(len(clusters), np.dtype([*layout, *((n, "<i4") for n in labels)], align=True))
    for name, column in (values | labels).items():
        cells[name] = column
    datatypes = {np.dtype(f"<{code}"): datatype for datatype, code in _DATATYPES.items()}
    return PointCloud2(
        header=header,
        height=1,
        width=len(cells),
        fields=[
            PointField(name=name, offset=field[1], datatype=datatypes[field[0]], count=1)
            for name, field in (cells.dtype.fields or {}).items()
        ],
        point_step=cells.itemsize,
        row_step=cells.nbytes,
        data=array("B", cells.tobytes()),
        is_dense=True,
    )


def _transformed(points: np.ndarray, transform: Any) -> np.ndarray:
    from scipy.spatial.transform import Rotation

    turn, shift = transform.rotation, transform.translation
    matrix = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
    with np.errstate(all="ignore"):  # clouds hold NaN and infinity
        return points @ matrix.T + (shift.x, shift.y, shift.z)


def _cloud(cloud: PointCloud2, wanted: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    height, width, point_step = cloud.height, cloud.width, cloud.point_step
    offered, columns, blocks = {field.name: field for field in cloud.fields}, list[str](), []
    if not height * width and not offered:
        return wanted, np.empty((0, len(wanted)))
    row_step = cloud.row_step if height > 1 else width * point_step
    if row_step < width * point_step:
        raise InputError(f"its row_step is {row_step}, for {width} points of {point_step} bytes")
    if height * width and len(cloud.data) < (height - 1) * row_step + width * point_step:
        raise InputError(f"its {len(cloud.data)} bytes are too few for {height} x {width} points")
    for name in wanted:
        if name not in offered:
            raise InputError(f"it has no field {name!r}, only {shown(list(offered))}: set fields")
        field, count = offered[name], offered[name].count or 1
        kind = np.dtype("<>"[cloud.is_bigendian] + _DATATYPES.get(field.datatype, "V1"))
        if (
            kind.kind == "V"
            or count > MAX_COLUMNS
            or field.offset + count * kind.itemsize > point_step
        ):
            raise InputError(f"its field {name!r} has an unknown type, or does not fit in a point")
        columns += [name] if count == 1 else [f"{name}_{number}" for number in range(count)]
        if height * width:
            steps = row_step, point_step, kind.itemsize
            view = np.ndarray((height, width, count), kind, cloud.data, field.offset, steps)
            blocks.append(view.reshape(-1, count))
    return tuple(columns), np.hstack(blocks).astype(float) if blocks else np.empty(
        (0, len(columns))
    )


def _poses(message: PoseArray, wanted: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    if not set(wanted) <= set(AXES):
        raise InputError(f"poses have only x, y and z, but fields is {shown(wanted)}")
    rows = [[getattr(pose.position, name) for name in wanted] for pose in message.poses]
    return wanted, np.reshape(rows, (-1, len(wanted)))


def _matrix(message: Any, names: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    values, dims = np.array(message.data, float)[message.layout.data_offset :], message.layout.dim
    if len(dims) == 2:
        height, width = dims[0].size, dims[1].size
        step = max(width, dims[1].stride) if len(values) != height * width else width
    elif len(dims) < 2 and names:
        height, width, step = len(values) // len(names), len(names), len(names)
    else:
        raise InputError("its layout must give rows and columns, or fields must name the columns")
    if len(values) != height * step:
        raise InputError(f"its {len(values)} values do not make {height} rows of {width}")
    if width > MAX_COLUMNS or (names and width != len(names)):
        raise InputError(
            f"it has {width} columns, but needs {len(names) or f'up to {MAX_COLUMNS}'}"
        )
    return names or checked_names(numbered(width)), values.reshape(height, step)[:, :width]
