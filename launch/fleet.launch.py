"""A few robots from a positions file, each in a process of its own, on this machine only."""

from launch import LaunchDescription

from csclust_ros.cli import launch_plans
from csclust_ros.cli.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(launch_plans.fleet())
