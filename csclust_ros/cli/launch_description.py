"""A plan as a launch description."""

from __future__ import annotations

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from csclust_ros.cli.launch_plans import Plan


def describe(plan: Plan) -> LaunchDescription:
    def start(context: LaunchContext) -> list[Node]:
        return [
            Node(
                package=process.package,
                executable=process.executable,
                namespace=process.namespace or None,
                arguments=process.words,
                ros_arguments=process.ros_args,
                additional_env=process.environment,
                output="screen",
            )
            for process in plan.processes(context.launch_configurations)
        ]

    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in plan.arguments.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])
