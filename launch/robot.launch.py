"""One robot, beside its navigation stack. Discovery is left as the environment sets it."""

from launch import LaunchDescription

from csclust_ros.cli import launch_plans
from csclust_ros.cli.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(launch_plans.robot())
