"""1000 robot nodes in one process, with no simulator. Arguments are those of csclust swarm."""

from launch import LaunchDescription

from csclust_ros.cli import launch_plans
from csclust_ros.cli.launch_description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(launch_plans.swarm())
