"""Twelve kinematic robots follow their goals and gather, with no simulator."""

from launch import LaunchDescription

from csclust_ros.launching import plans
from csclust_ros.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    return describe(plans.gather())
