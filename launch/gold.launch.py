"""GOLD's aggregator, and a client in each of the namespaces given as `clients`."""

from launch import LaunchDescription

from csclust_ros.launching import plans
from csclust_ros.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(plans.gold())
