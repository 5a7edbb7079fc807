"""GOLD's aggregator, and a client in each of the namespaces given as `clients`."""

from launch import LaunchDescription

from csclust_ros.cli import launch_plans
from csclust_ros.cli.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(launch_plans.gold())
