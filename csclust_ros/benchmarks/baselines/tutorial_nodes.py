"""The CPU baseline: rclpy nodes as the tutorials write them, which exchange packets and no more.

Each has a subscription for each of its neighbours. It prints the seconds that one step takes.
"""

from __future__ import annotations

import time
from array import array
from random import Random

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Int8MultiArray

ROBOTS, NEIGHBOURS, STEPS, PACKET_BYTES = 100, 20, 3, 96


class Robot(Node):
    def __init__(self, number: int, neighbours: list[int], heard: list[Int8MultiArray]) -> None:
        super().__init__("robot", namespace=f"r{number}")
        self.publisher = self.create_publisher(Int8MultiArray, "sketch", qos_profile_sensor_data)
        for other in neighbours:
            topic = f"/r{other}/sketch"
            self.create_subscription(Int8MultiArray, topic, heard.append, qos_profile_sensor_data)


def seconds_of_a_step() -> float:
    rng, heard, executor = Random(0), list[Int8MultiArray](), SingleThreadedExecutor()
    robots = []
    for number in range(ROBOTS):
        others = [other for other in range(ROBOTS) if other != number]
        robots.append(Robot(number, rng.sample(others, NEIGHBOURS), heard))
        executor.add_node(robots[-1])
    packet, began = Int8MultiArray(data=array("b", bytes(PACKET_BYTES))), time.perf_counter()
    for _ in range(STEPS):
        heard.clear()
        for robot in robots:
            robot.publisher.publish(packet)
        while len(heard) < ROBOTS * NEIGHBOURS:
            executor.spin_once()
    return (time.perf_counter() - began) / STEPS


if __name__ == "__main__":
    rclpy.init()
    print(seconds_of_a_step())
    rclpy.shutdown()
