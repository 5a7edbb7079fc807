"""A few robots from a positions file, each in a process of its own, on this machine only."""

from launch import LaunchDescription

from csclust_ros.launching import plans
from csclust_ros.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(plans.fleet())
