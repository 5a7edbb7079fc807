"""What a listener makes of a fleet's packets, and of the first release's bag."""

from types import SimpleNamespace

import numpy as np
from conftest import ROOT
from team_support import HALL

from csclust_ros.decoding.selection import make_fleet
from csclust_ros.protocol.order_format import parse_orders
from csclust_ros.settings import Settings
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.simulation.playback import Frame, make_host, play
from csclust_ros.teams.assembly import make_robots
from csclust_ros.watching.bag_player import BagPlayer
from csclust_ros.watching.listener import Listener
from csclust_ros.watching.panel import panel

POINTS = np.array([(2.0, 2), (3, 2), (25, 25), (26, 25)])


def test_it_shows_blurred_points_and_listed_teams_and_forgets_the_dead():
    fleet, listener = make_fleet(Settings(), HALL), Listener()
    given = vars(fleet.settings) | {"arena": np.array(fleet.settings.arena), "min_separation": -1}
    listener.hear_charter(SimpleNamespace(**given, settings=fleet.digest))

    def exchange(_senders, datagrams):
        listener.hear_packets([*datagrams, b"junk"], 0)
        return list(datagrams)

    orders = parse_orders({"tasks": [{"name": "a", "at": [1, 1], "robots": 3}]})
    robots = make_robots(fleet, ["a", "b", "c", "<d>"], 500_000, orders=orders)
    host = make_host(robots, RandomGraph(1.0), 0, 500_000, SimpleNamespace(exchange=exchange))
    (result,) = play(host, [Frame(np.arange(4), POINTS)])
    shot = listener.snapshot(0)
    order = np.argsort([robot.priority for robot in robots]).argsort()
    assert (shot.points[order] == result.decisions.blurred).all()
    assert (shot.coalitions[order] == result.decisions.coalition).all() and shot.dropped
    assert shot.density is not None and "&lt;d&gt;" in panel(shot) and "<d>" not in panel(shot)
    list(play(host, [Frame(np.arange(2), POINTS[:2])] * 2))
    assert sorted(listener.snapshot(1).names) == ["a", "b"]


def test_a_released_bag_plays_forwards_and_back():
    player = BagPlayer(ROOT / "test/released/bag", None)
    assert player.snapshot(player.seconds).teams and not player.snapshot(0).teams
