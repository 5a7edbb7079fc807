"""What holds for any orders, skills and links."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from team_support import Team, scattered, sizes

from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.order_format import parse_orders, unpack_orders
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.teams.ordering import Request, give

SEEDS = st.integers(500_000, 600_000)
NEEDS = st.dictionaries(st.sampled_from("ab"), st.integers(0, 2))
SKILLS = st.lists(st.sampled_from(["", "a", "b", "a b"]), min_size=2, max_size=6)
PLACES = st.tuples(st.integers(0, 30), st.integers(0, 30))
TASKS = st.lists(st.tuples(PLACES, NEEDS, st.integers(0, 1)), max_size=3).map(
    lambda drawn: [
        {"name": str(n), "at": at, "needs": needs, "robots": max(sum(needs.values()) + more, 1)}
        for n, (at, needs, more) in enumerate(drawn)
    ]
)
ORDERS = st.fixed_dictionaries(
    {},
    optional={
        "clusters": st.sampled_from(["auto", 1, 2, 3]),
        "equal_sizes": st.booleans(),
        "needs": NEEDS,
        "hold": st.booleans(),
        "tasks": TASKS,
    },
)
FAULTS = st.builds(
    Faults,
    loss=st.sampled_from([0, 0.3, 0.5]),
    delay_steps=st.integers(0, 3),
    echoes=st.sampled_from([0, 0.3]),
    clock_spread=st.sampled_from([0, 0.2]),
)


def meets(needs, skills):
    wanted = [skill for skill, count in needs.items() for _ in range(count)]
    orderings = itertools.permutations(skills, len(wanted))
    return any(all(map(str.__contains__, robots, wanted)) for robots in orderings)


def staffings(tasks, skills):
    """Every way to give each robot a task or none, in which each task is full or empty."""
    for chosen in itertools.product(range(-1, len(tasks)), repeat=len(skills)):
        teams = [
            [s for s, c in zip(skills, chosen, strict=True) if c == n] for n in range(len(tasks))
        ]
        pairs = zip(teams, tasks, strict=True)
        if all(
            not team or (len(team) == t["robots"] and meets(t["needs"], team)) for team, t in pairs
        ):
            yield chosen


@settings(max_examples=120)
@given(SEEDS, TASKS.filter(len), SKILLS)
def test_tasks_and_travel_are_those_of_brute_force(seed, tasks, skills):
    points = scattered(len(skills), seed)

    def rank(chosen):
        travel = sum(
            math.dist(p, tasks[c]["at"]) for p, c in zip(points, chosen, strict=True) if c >= 0
        )
        return [n not in chosen for n in range(len(tasks))], travel

    decided = Team(points, {"tasks": tasks}, skills, seed, blur=0).agree()
    ours = tuple(int(name or -1) for name in decided.tasks)
    possible = list(staffings(tasks, skills))
    unstaffed, travel = min(map(rank, possible))
    assert ours in possible and rank(ours) == (unstaffed, pytest.approx(travel))


@settings(max_examples=120)
@given(SEEDS, st.integers(1, 3), st.booleans(), NEEDS, SKILLS)
def test_coalitions_meet_as_many_needs_and_are_as_tight_as_by_brute_force(
    seed, count, equal, needs, skills
):
    points, count = scattered(len(skills), seed), min(count, len(skills))

    def rank(labels):
        teams = [np.flatnonzero(np.equal(labels, label)) for label in set(labels)]
        short = sum(not meets(needs, [skills[row] for row in team]) for team in teams)
        uneven = equal and np.ptp(list(map(len, teams))) > 1
        spread = sum(len(team) * points[team].var(axis=0).sum() for team in teams)
        return count - len(teams), uneven, short, spread

    orders = {"clusters": count, "equal_sizes": equal, "needs": needs}
    ours = rank(Team(points, orders, skills, seed, blur=0).agree().coalition)
    best = min(map(rank, itertools.product(range(count), repeat=len(skills))))
    assert ours == (*best[:3], pytest.approx(best[3]))


@settings(max_examples=60)
@given(SEEDS, ORDERS, ORDERS, SKILLS, FAULTS, st.booleans())
def test_agreed_robots_soon_stop_contradicting_each_other(seed, first, then, skills, faults, goals):
    options = {"faults": faults, "graph": RandomGraph(0.8), "goals": goals}
    team = Team(scattered(2 * len(skills), seed), first, 2 * skills, seed, **options)
    team.wait(80)
    give(Request(orders=parse_orders(then)), team.robots[0])
    team.wait(20)
    team.show(team.rows[:-1])
    team.wait(250)
    running, decided = team.host.running, team.decide()
    assert (decided.status == Status.AGREED).all() and len({r.orders for r in running}) == 1
    for robot, coalition in zip(running, decided.coalition, strict=True):
        # So no robot is in two teams, nor in one that it does not report itself.
        mates = np.flatnonzero((decided.coalition == coalition) & (coalition >= 0))
        assert sorted(map(int, robot.teammates())) == mates.tolist()
        assert (decided.centre[mates] == robot.decision().centre).all()
    for task in then.get("tasks", ()):
        assert decided.tasks.count(task["name"]) in (0, task["robots"])
    if then.get("equal_sizes") and not (then.get("tasks") or then.get("hold")):
        assert np.ptp(sizes(decided)) <= 1
    places = list(filter(None, team.goals))
    assert len(set(places)) == len(places)


@given(ORDERS)
def test_orders_cross_the_air_unchanged(values):
    orders = parse_orders(values).frozen_at([(123_456, (0.1, -2.0))])
    assert unpack_orders(orders.packed) == orders
