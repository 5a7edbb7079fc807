"""The rival of baselines/poses.py as a process: python -m ...pose_node NAME X Y CLUSTERS."""

from __future__ import annotations

import sys

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from scipy.cluster.vq import kmeans2
from std_msgs.msg import Header

from csclust_ros.nodes import qos
from csclust_ros.nodes.messages import pose_stamped
from csclust_ros.nodes.runtime import executor_for, ros_context


def main(name: str, x: float, y: float, clusters: int) -> None:
    places = {name: (x, y)}

    def hear(message: PoseStamped) -> None:
        places[message.header.frame_id] = message.pose.position.x, message.pose.position.y

    def each_second() -> None:
        header = Header(stamp=node.get_clock().now().to_msg(), frame_id=name)
        publisher.publish(pose_stamped(header, (x, y)))
        if len(places) >= clusters:
            kmeans2(np.array(sorted(places.values())), clusters, minit="++", seed=0)

    with ros_context([]) as context:
        node = Node("rival", namespace=name, context=context)
        publisher = node.create_publisher(PoseStamped, "/poses", qos.LOSSY)
        node.create_subscription(PoseStamped, "/poses", hear, qos.LOSSY_FROM_MANY)
        node.create_timer(1.0, each_second)
        executor_for(node).spin()


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]))
