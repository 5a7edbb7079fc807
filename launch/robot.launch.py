"""One robot, beside its navigation stack. Discovery is left as the environment sets it."""

from launch import LaunchDescription

from csclust_ros.launching import plans
from csclust_ros.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(plans.robot())
