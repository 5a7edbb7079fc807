"""Messages and bags made without ROS."""

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from csclust_ros.files.bag_writer import typestore

TYPES = typestore()
STAMPED, COVARIANCE = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped"
ODOMETRY, FIX = "nav_msgs/msg/Odometry", "sensor_msgs/msg/NavSatFix"


def blank(kind, types=TYPES):
    fields = {}
    for name, (_, detail) in types.fielddefs[kind][1]:
        if isinstance(detail, str):
            fields[name] = blank(detail, types)
        elif name.endswith("covariance"):
            fields[name] = np.zeros(detail[1])
        else:
            fields[name] = "" if "string" in detail else 0
    return types.types[kind](**fields)


def pose(kind, frame, x, types=TYPES):
    """For a fix, `x` is the longitude."""
    message = blank(kind, types)
    message.header.frame_id = frame
    if kind == FIX:
        message.longitude, message.latitude = x, 0.0
    else:
        getattr(message.pose, "pose", message.pose).position.x = x
    return message


def write_poses(folder, poses, storage=StoragePlugin.MCAP):
    """`poses` are seconds, topic, type, frame and x. Returns the storage file."""
    with Writer(folder, version=9, storage_plugin=storage) as writer:
        kinds = {topic: kind for _, topic, kind, _, _ in poses}
        connections = {
            t: writer.add_connection(t, kind, typestore=TYPES) for t, kind in kinds.items()
        }
        for seconds, topic, kind, frame, x in poses:
            data = TYPES.serialize_cdr(pose(kind, frame, x), kind)
            writer.write(connections[topic], round(seconds * 1e9), data)
    (storage_file,) = (file for file in folder.iterdir() if file.suffix != ".yaml")
    return storage_file
