"""The demo of the whole product: GOLD finds objects, and teams drive to them."""

from launch import LaunchDescription

from csclust_ros.cli import launch_plans
from csclust_ros.cli.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(launch_plans.warehouse())
