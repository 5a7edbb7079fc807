"""1000 robot nodes in one process, with no simulator. Arguments are those of `csclust swarm`."""

import os

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from csclust_ros.cli.launching import DEMO_DOMAIN_ID, swarm_arguments, swarm_command
from launch import LaunchContext, LaunchDescription


def start(context: LaunchContext) -> list[Node]:
    values = context.launch_configurations
    swarm = Node(
        package="csclust_ros",
        executable="csclust",
        arguments=swarm_command(values),
        additional_env={"ROS_DOMAIN_ID": values["domain_id"]},
        output="screen",
    )
    return [swarm]


def generate_launch_description() -> LaunchDescription:
    domain = DeclareLaunchArgument(
        "domain_id",
        default_value=os.environ.get("ROS_DOMAIN_ID", DEMO_DOMAIN_ID),
        description="The DDS domain.",
    )
    options = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in swarm_arguments().items()
    ]
    return LaunchDescription([domain, *options, OpaqueFunction(function=start)])
