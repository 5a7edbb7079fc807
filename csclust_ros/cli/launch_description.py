"""A plan as a launch description that is safe to include.

Launch arguments are global: an included file's defaults, and the values given to it, would stay
set for whatever the including file starts next.
"""

from __future__ import annotations

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch_ros.actions import Node

from csclust_ros.cli.launch_plans import Plan

FOR_ALL = ("use_sim_time", "log_level")  # which a bringup file sets once


class _Documented(DeclareLaunchArgument):
    """Shown by --show-args, but sets no default."""

    def execute(self, context: LaunchContext) -> None:
        pass


class _Used(str):
    """A value that an include has taken. Passing it to another makes it plain text again."""

    by: str


def describe(plan: Plan) -> LaunchDescription:
    def start(context: LaunchContext) -> list[Action]:
        processes, notes = plan.start(_values(plan, context))
        nodes = [
            Node(
                package=process.package,
                executable=process.executable,
                namespace=process.namespace or None,
                arguments=process.words,
                ros_arguments=process.ros_args,
                additional_env=process.environment,
                output="screen",
            )
            for process in processes
        ]
        return [*(LogInfo(msg=note) for note in notes), *nodes]

    arguments = [
        _Documented(name, default_value=default, description=description)
        for name, (default, description) in plan.arguments.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _values(plan: Plan, context: LaunchContext) -> dict[str, str]:
    configurations, values = context.launch_configurations, {}
    for name, (default, _) in plan.arguments.items():
        value = configurations.get(name)
        if value is None or (isinstance(value, _Used) and value.by == plan.name):
            values[name] = default
            continue
        values[name] = str(value)
        if name not in FOR_ALL and f"{name}:={value}" not in context.argv:
            configurations[name] = _Used(value)
            configurations[name].by = plan.name
    # Inside PushRosNamespace("r0"), namespace is usually r0 as well.
    pushed = configurations.get("ros_namespace", "").rstrip("/")
    if "namespace" in values and f"/{pushed}".endswith(f"/{values['namespace'].strip('/')}"):
        values["namespace"] = ""
    return values
