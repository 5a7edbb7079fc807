"""1000 robot nodes in one process, with no simulator. Arguments are those of csclust swarm."""

from launch import LaunchDescription

from csclust_ros.launching import plans
from csclust_ros.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(plans.swarm())
