"""robot.launch.py inside a bringup file. The real launch library runs, but starts no process."""

import logging

import pytest

from csclust_ros.share import share_path

pytestmark = [pytest.mark.ros, pytest.mark.launch]


@pytest.fixture
def bring_up(monkeypatch):
    """Gives each robot's command line by its namespace, and the arguments set at the end."""
    from launch import LaunchDescription, LaunchService
    from launch.actions import ExecuteProcess
    from launch.utilities import perform_substitutions

    logging.setLoggerClass(logging.Logger)  # launch chose a class that caplog cannot hear
    commands = {}

    def execute(node, context):
        words = [perform_substitutions(context, word) for word in node.cmd]
        commands[node.expanded_node_namespace, words[1]] = " ".join(words)

    monkeypatch.setattr(ExecuteProcess, "execute", execute)

    def run(*actions, argv=()):
        service = LaunchService(argv=list(argv))
        service.include_launch_description(LaunchDescription(actions))
        assert service.run() == 0
        return commands, service.context.launch_configurations

    return run


def robot(**arguments):
    from launch.actions import IncludeLaunchDescription

    path = str(share_path("launch/robot.launch.py"))
    return IncludeLaunchDescription(path, launch_arguments=arguments.items())


def test_our_defaults_do_not_become_nav2s(bring_up):
    from launch.actions import DeclareLaunchArgument

    later = {"params_file": "nav2.yaml", "use_sim_time": "false", "log_level": "warn"}
    declared = [DeclareLaunchArgument(name, default_value=value) for name, value in later.items()]
    assert bring_up(robot(namespace="r0"), *declared)[1] == later | {"namespace": "r0"}


def test_inside_nav2s_group(bring_up, tmp_path):
    from launch.actions import GroupAction
    from launch_ros.actions import PushRosNamespace

    (tmp_path / "nav2.yaml").write_text("amcl:\n  ros__parameters: {alpha1: 0.2}")
    inherited = {"namespace": "r0", "params_file": str(tmp_path / "nav2.yaml")}
    inherited |= {"use_sim_time": "True", "record": "false"}
    group = GroupAction([PushRosNamespace("r0"), robot()], launch_configurations=inherited)
    ((key, command),) = bring_up(group)[0].items()
    assert key == ("/r0", "robot") and "use_sim_time:=true" in command and "nav2" not in command


def test_a_second_include_has_only_what_it_is_given(bring_up):
    from launch.actions import DeclareLaunchArgument
    from launch.substitutions import LaunchConfiguration

    shared = {"blur": LaunchConfiguration("blur")}
    commands, _ = bring_up(
        DeclareLaunchArgument("blur", default_value="0.1"),
        DeclareLaunchArgument("clusters", default_value="2"),
        robot(namespace="r0", robot_id="ann", goals="true", use_sim_time="true", **shared),
        robot(namespace="r1", **shared),
        robot(namespace="r2", goals="true"),
        argv=["clusters:=2"],
    )
    first, second, third = (commands[f"/r{number}", "robot"] for number in range(3))
    assert "--robot-id=ann" in first and "--goals" in first and "--goals" in third
    assert "ann" not in second and "--goals" not in second
    assert all(word in second for word in ("--blur=0.1", "--clusters=2", "use_sim_time:=true"))
