"""What csclust status makes of diagnostics."""

import json
from dataclasses import asdict

import pytest

pytestmark = pytest.mark.ros


def status(name, *problems, prefix="csclust: ", **values):
    from std_msgs.msg import Header

    from csclust_ros.nodes.messages import diagnostics

    values = {
        "status": "AGREED",
        "namespace": f"/{name}",
        "problems": json.dumps(problems),
    } | values
    return diagnostics(Header(), name, bytes([bool(problems)]), "", values, prefix).status[0]


def described(*statuses):
    from csclust_ros.watching.fleet_state import fleet_states
    from csclust_ros.watching.status_text import describe

    (state,) = fleet_states(statuses, memory=100)
    json.dumps(asdict(state), allow_nan=False)
    return describe(state)[1:]


def test_teams_tasks_goals_gold_and_lost_robots():
    team = {"coalition": 7, "centre": "(1.00, 2.00)", "task": "spill"}
    assert described(
        status("r10", **team, silent='{"r2": 50, "r3": 40, "retired": 101}'),
        status("r2", **team, goal="(1.50, 2.00)", pose_age=0.3, silent='{"r3": 9}'),
        status("/gold_aggregator", prefix="gold: ", clients=2, clusters=5),
    ) == [
        "coalition 7 at (1.0, 2.0) for the task spill: r2 r10",
        "  r2: pose 0.3 s old, goal (1.5, 2.0)",
        "GOLD /gold_aggregator: 2 clients, 5 clusters",
        "r3 is lost: last heard 9 s ago",
    ]


def test_one_fault_has_one_line():
    lines = described(
        status("a", "other settings on 'c'", "no map on /a/map", differs_from="c"),
        status("b", "other settings on 'c'", "no map on /b/map", differs_from="c"),
        status("c", "other settings on 'b'", differs_from="b"),
    )
    assert lines[1:] == [
        "Problem on a b: other settings on 'c'",
        "Problem on a b: no map on /*/map",
    ]


def test_values_that_make_no_sense_are_left_out():
    odd = {"coalition": "x", "centre": "(nan, {)", "silent": '{"r": []}', "pose_age": "NaN"}
    assert described(status("a", **odd)) == ["in no coalition: a"]
