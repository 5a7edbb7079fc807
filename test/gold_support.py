"""Messages for GOLD's nodes, and what comes back from them."""

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseArray
from std_msgs.msg import Header

A, B, C, D = (0, 0, 0), (10, 0, 0), (0, 10, 0), (10, 10, 0)


def around(*centres, rows=40, seed=500_000):
    points = np.repeat(np.array(centres, float), rows, axis=0)
    return points + np.random.default_rng(seed).normal(0, 0.3, points.shape)


def poses(rows, frame="map"):
    made = [Pose(position=Point(x=x, y=y, z=z)) for x, y, z in np.array(rows, float).tolist()]
    return PoseArray(header=Header(frame_id=frame), poses=made)


def cells(cloud):
    layout = {
        "names": [field.name for field in cloud.fields],
        "formats": [{5: "<i4", 7: "<f4", 8: "<f8"}[field.datatype] for field in cloud.fields],
        "offsets": [field.offset for field in cloud.fields],
        "itemsize": cloud.point_step,
    }
    return np.frombuffer(cloud.data, np.dtype(layout))


def ids_at(result, *places):
    """The id of the cluster whose centre is at each place, or None."""
    centres = np.reshape(result.centres, (len(result.ids), 3))
    near = (np.flatnonzero(np.linalg.norm(centres - place, axis=1) < 0.5) for place in places)
    return [result.ids[found[0]] if len(found) else None for found in near]
