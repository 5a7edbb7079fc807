"""Orders files, and the columns and results that go with them."""

import csv
import json

import numpy as np
import pytest
from team_support import save_map, walled

from csclust_ros.errors import InputError
from csclust_ros.files.orders import read_orders
from csclust_ros.files.positions import read_positions
from csclust_ros.files.results import read_results
from csclust_ros.protocol.orders import AUTO, Orders, Task

ROBOTS = (
    "id,x,y,skills,available\na,2,5,lifter scout,TRUE\nb,14,5,,true\nc,16,5,,False\nd,28,5,,true\n"
)


def orders_of(tmp_path, text):
    (tmp_path / "o.yaml").write_text(text, encoding="utf-8")
    return read_orders(tmp_path / "o.yaml")


def test_every_key(tmp_path):
    text = """
    clusters: auto
    equal_sizes: yes
    needs: {lifter: 1, on: 0}
    hold: false
    tasks:
      - {name: spill, at: [3.0, 4e0], robots: 5}
      - {name: pallet, at: [10, 2], needs: {scout: 2, lifter: 1}}
    tasks_from_gold: {robots: 2}
    """
    tasks = Task("spill", (3, 4), 5), Task("pallet", (10, 2), 3, (("lifter", 1), ("scout", 2)))
    wanted = Orders(AUTO, True, (("lifter", 1),), False, tasks, Task("", (0, 0), 2))
    assert orders_of(tmp_path, text) == wanted


@pytest.mark.parametrize("text", ["{}", "needs:\ntasks:\n", "needs: {}\ntasks: []"])
def test_orders_may_ask_for_nothing(tmp_path, text):
    assert orders_of(tmp_path, text).stamp == 0


@pytest.mark.parametrize(
    "name", ["007", "no", "1.10", "null", "2027-01-02", "12:30", "Kühlraum", "👨‍🔬"]
)
def test_a_name_stays_text(tmp_path, name):
    text = f"tasks:\n- name: {name}\n  at: [1, 1]\n  needs:\n    {name}: 1\n"
    assert orders_of(tmp_path, text).tasks == (Task(name, (1, 1), 1, ((name, 1),)),)


def listed(count, item):
    return ", ".join(item.replace("N", str(n)) for n in range(count))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("- 1", "must be a mapping"),
        ("cluster: 3", "'cluster' is not a key"),
        ("clusters: 65", "clusters = 65"),
        ("clusters: 2\nclusters: 3", "appears twice"),
        ("hold: maybe", "hold = maybe"),
        ("needs: [lifter]", "a number for each skill"),
        ("needs: {heavy lifter: 1}", "'heavy lifter' is no skill"),
        ("needs: {lifter: 1.5}", "lifter = 1.5"),
        ("tasks: {name: a}", "must be a list"),
        ("tasks: [{at: [1, 1], robots: 1}]", "task 1 must have a name"),
        ('tasks: [{name: "a\\nb", at: [1, 1], robots: 1}]', "one line"),
        ("tasks: [{name: a, at: [1, 1], robot: 1}]", "'robot' is not a key of task 1"),
        ("tasks: [{name: a, at: [1], robots: 1}]", "'a': at must be two numbers"),
        ("tasks: [{name: a, at: [1, .nan], robots: 1}]", "at = nan"),
        ("tasks: [{name: a, at: [1, 1]}]", "takes no robot"),
        ("tasks: [{name: a, at: [1, 1], robots: 1025}]", "0 to 1024"),
        ("tasks: [{name: a, at: [1, 1], robots: 1, needs: {x: 2}}]", "add up to 2"),
        (f"tasks: [{listed(2, '{name: a, at: [1, 1], robots: 1}')}]", "two tasks are named 'a'"),
        (f"tasks: [{listed(65, '{name: N, at: [1, 1], robots: 1}')}]", "65 tasks.* limit is 64"),
        (f"needs: {{{listed(17, 'sN: 1')}}}", "17 skills.* limit is 16"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_orders_are_refused_by_name(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        orders_of(tmp_path, text)


def test_a_robot_may_have_no_skill_even_without_its_comma(tmp_path):
    (tmp_path / "p.csv").write_text('x,y,Skills\n1,1,a b\n2,2\n3,3,\n4,4,"a, c"\n')
    (frame,) = read_positions(tmp_path / "p.csv").frames
    assert frame.skills.tolist() == [{"a", "b"}, set(), set(), {"a", "c"}]
    (tmp_path / "p.csv").write_text("x,y,available\n1,1,true\n2,2,soon\n")
    with pytest.raises(InputError, match="line 3: available = 'soon'"):
        read_positions(tmp_path / "p.csv")


@pytest.mark.parametrize("command", ["simulate", pytest.param("swarm", marks=pytest.mark.ros)])
def test_a_run_with_orders_and_a_map(csclust, tmp_path, command):
    (tmp_path / "p.csv").write_text(ROBOTS)
    (tmp_path / "o.yaml").write_text("""tasks:
    - {name: '=SUM(1,"2")', at: [17, 5], robots: 1}
    - {name: pallet, at: [20, 20], needs: {lifter: 1}}
    - {name: crane, at: [1, 1], needs: {hook: 2}}""")
    words = ["--orders", "o.yaml", "--map-file", save_map(tmp_path, walled()), "--out", "out"]
    done = csclust(command, "p.csv", *words, *["--record", "bag"] * (command == "swarm"))
    rows = list(csv.DictReader((tmp_path / "out" / "assignments.csv").read_text().splitlines()))
    assert [row["task"] for row in rows] == ["pallet", "", "", '\'=SUM(1,"2")']
    assert [row["coalition"] for row in rows[1:3]] == ["-1", "-1"] and rows[0]["centre_x"] == "20.0"
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert report["rounds"][0]["unstaffed"] == ["crane"] and report["settings"]["arena"][2] == 30
    assert "lacks 2 robots with the skill 'hook'" in done.stderr and "2 in none" in done.stdout
    assert np.isnan(read_results(tmp_path / "out").rounds[0].centre[1]).all()
    csclust("plot", "out", "--out", "pictures")
    if command == "swarm":
        assert "0 of 2 decisions differ" in csclust("replay", "bag").stdout


@pytest.mark.parametrize(
    ("orders", "words", "cause"),
    [
        ("tasks: [{name: a, at: [40, 5], robots: 1}]", ["--arena", 0, 0, 30, 30], "'a' at [40, 5]"),
        ("clusters: 5", [], "only 4 robots"),
        ("clusters: 2", ["--no-roster"], "orders need the roster"),
        ("tasks_from_gold: {robots: 1}", [], "needs --gold"),
    ],
)
def test_impossible_orders_start_no_run(csclust, tmp_path, orders, words, cause):
    (tmp_path / "p.csv").write_text(ROBOTS)
    (tmp_path / "o.yaml").write_text(orders)
    assert cause in csclust("simulate", "p.csv", "--orders", "o.yaml", *words, expect=2).stderr


def test_what_gold_found_becomes_tasks_and_the_arena_covers_them(csclust, tmp_path):
    seen = np.repeat([(40, 5), (-9, 5)], [90, 60], axis=0)
    seen = seen + np.random.default_rng(500_000).normal(0, 0.2, seen.shape)
    np.savetxt(tmp_path / "seen.csv", seen, delimiter=",", header="x,y", comments="")
    (tmp_path / "p.csv").write_text(ROBOTS)
    (tmp_path / "o.yaml").write_text("tasks_from_gold: {robots: 2}")
    csclust("gold", "seen.csv", "--out", "found")
    done = csclust("simulate", "p.csv", "--orders", "o.yaml", "--gold", "found")
    assert "2  (40.0" in done.stdout and "'gold_1' is unstaffed" in done.stderr
