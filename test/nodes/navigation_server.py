"""A navigate_to_pose server for r0 that can be killed. It runs goals for ever, or aborts them."""

import sys

import rclpy
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer
from std_msgs.msg import String

from csclust_ros.nodes.qos import LATCHED
from csclust_ros.nodes.runtime import switch_off_type_lookup

switch_off_type_lookup()
rclpy.init()
node = rclpy.create_node("server")
events, running = node.create_publisher(String, "/goals", LATCHED), []


def accept(goal):
    events.publish(String(data=sys.argv[1]))
    running.append(goal)
    if sys.argv[1] == "abort":
        goal.execute()


def abort(goal):
    goal.abort()
    return NavigateToPose.Result()


server = ActionServer(
    node, NavigateToPose, "/r0/navigate_to_pose", abort, handle_accepted_callback=accept
)
rclpy.spin(node)
