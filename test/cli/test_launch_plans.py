"""The logic of the launch files, which needs no launch library."""

import pytest
import yaml

from csclust_ros.cli import launch_plans
from csclust_ros.cli.options import make_parser
from csclust_ros.cli.parser import given_settings
from csclust_ros.errors import InputError
from csclust_ros.settings import RobotSettings
from csclust_ros.share import share_path
from csclust_ros.topics import namespaces, shared_topic


def start(plan, **given):
    assert given.keys() <= plan.arguments.keys()
    return plan.start({name: default for name, (default, _) in plan.arguments.items()} | given)


def processes(plan, **given):
    return start(plan, **given)[0]


@pytest.mark.parametrize(
    "plan", [launch_plans.robot, launch_plans.fleet, launch_plans.gather, launch_plans.swarm]
)
def test_every_launch_file_has_the_standard_arguments_and_valid_commands(plan):
    assert {
        "namespace",
        "use_sim_time",
        "params_file",
        "log_level",
        "record",
    } <= plan().arguments.keys()
    assert all(description for _, description in plan().arguments.values())
    started = processes(plan(), namespace="site", record="bag", use_sim_time="True")
    options = [make_parser().parse_args(process.words) for process in started]
    assert sum(o.command == "record" or bool(getattr(o, "record", None)) for o in options) == 1
    assert all(
        p.namespace.startswith("site") and "use_sim_time:=true" in p.ros_args for p in started
    )


def test_only_given_arguments_reach_the_robot_and_discovery_is_untouched():
    file = str(share_path("config/defaults.yaml"))
    given = {"arena": "[-1, -2, 3, 4]", "goals": "False", "params_file": file}
    (node,) = processes(launch_plans.robot(), **given)
    settings = given_settings(make_parser().parse_args(node.words), RobotSettings)
    assert settings == {"arena": ["-1", "-2", "3", "4"], "goals": False}
    assert file in node.ros_args and "/tf:=tf" in node.ros_args and not node.environment
    assert "/tf:=tf" not in processes(launch_plans.robot(), remap_tf="false")[0].ros_args


def test_demos_stay_on_this_machine_and_share_one_arena():
    *robots, bodies, viewer = processes(launch_plans.gather(), rviz="true", fleet="blue")
    for process in (*robots, bodies, viewer):
        assert process.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert process.environment["ROS_DOMAIN_ID"] == launch_plans.DEMO_DOMAIN_ID
    assert [process.namespace for process in robots] == [f"demo/r{number}" for number in range(12)]
    assert len({tuple(make_parser().parse_args(p.words).arena) for p in robots}) == 1
    assert viewer.ros_args[-1] == "/csclust/markers:=/csclust/blue/markers"


@pytest.mark.parametrize("plan", [launch_plans.fleet, launch_plans.gather, launch_plans.swarm])
def test_a_demo_cannot_reach_a_real_robot_even_on_its_domain(plan):
    for process in processes(plan(), domain_id="0"):
        options = make_parser().parse_args(process.words)
        assert process.namespace.startswith("demo") and getattr(options, "fleet", "demo") == "demo"
        assert getattr(options, "goal_interface", "topic") == "topic"


def test_cyclones_limit_is_said_before_starting(monkeypatch):
    assert "Cyclone" not in str(start(launch_plans.gather())[1])
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    assert "starts 13 processes" in start(launch_plans.gather())[1][-1]
    assert "Cyclone" not in str(start(launch_plans.swarm())[1])


@pytest.mark.parametrize("plan", [launch_plans.robot, launch_plans.gold])
def test_a_switch_called_record_is_no_folder(plan):
    def folders(record):
        return [p.words[1] for p in processes(plan(), record=record) if p.words[0] == "record"]

    assert folders("False") == [] and "/csclust_20" in folders("true")[0]
    assert folders("bag")[0].endswith("/bag")


@pytest.mark.parametrize(
    ("sections", "is_ours"),
    [
        ({"amcl": {"alpha1": 0.2}}, False),
        ({"amcl": {"alpha1": 0.2}, "/**": {"robot_radius": 0.2, "footprint": ""}}, False),
        ({"amcl": {"alpha1": 0.2}, "/**/csclust": {"blur": 0}}, True),
        ({"rviz2": {"a": 1}, "/**": {"blur": 0}}, True),
        ({"/**": {"misspelt": 0}}, True),
    ],
)
def test_nav2s_parameter_file_is_left_alone(tmp_path, sections, is_ours):
    document = {name: {"ros__parameters": values} for name, values in sections.items()}
    (path := tmp_path / "p.yaml").write_text(yaml.safe_dump(document))
    (node,), notes = start(launch_plans.robot(), params_file=str(path))
    assert (str(path) in node.ros_args, not notes) == (is_ours, is_ours)


def test_too_many_processes_are_refused(tmp_path):
    (tmp_path / "p.csv").write_text("x,y\n" + "1,2\n" * 40)
    with pytest.raises(InputError, match=r"swarm\.launch\.py"):
        processes(launch_plans.fleet(), positions=str(tmp_path / "p.csv"))


def test_rviz_shows_the_markers_topic():
    displays = yaml.safe_load(share_path("config/coalitions.rviz").read_text())[
        "Visualization Manager"
    ]["Displays"]
    assert displays[-1]["Topic"]["Value"] == shared_topic("", "markers")


def test_any_id_gets_a_valid_namespace():
    assert namespaces(["7", "scout_1"]) == ["/r7", "/scout_1"]
    for names in (["7", "r7"], ["a b", "c"], ["a__b", "c"]):
        assert namespaces(names) == ["/robot_0", "/robot_1"]


def test_a_fleet_gets_its_orders_each_robot_its_skills_and_the_arena_covers_the_tasks(tmp_path):
    (tmp_path / "p.csv").write_text("x,y,skills,available\n0,0,a b,true\n1,1,,false\n")
    (orders := tmp_path / "o.yaml").write_text("tasks: [{name: far, at: [50, 9], robots: 1}]")
    *robots, _ = processes(
        launch_plans.fleet(), positions=str(tmp_path / "p.csv"), orders=str(orders)
    )
    parsed = [make_parser().parse_args(process.words) for process in robots]
    first, second = (RobotSettings(**given_settings(options, RobotSettings)) for options in parsed)
    assert (first.skills, first.available, second.skills, second.available) == (
        ("a", "b"),
        True,
        (),
        False,
    )
    assert first.orders == str(orders) and first.arena[2] > 50
