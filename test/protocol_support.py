"""One robot on a bench, and packets written by hand for it."""

import itertools
from random import Random

import numpy as np

from csclust_ros.protocol.answer import Decoded
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.packet import WRAP, Entry, Packet, Plan
from csclust_ros.protocol.parts import Kind, split
from csclust_ros.protocol.robot import Robot
from csclust_ros.protocol.roster import digest_of
from csclust_ros.protocol.table import Basis, Row, make_table
from csclust_ros.protocol.wire import read_packets, to_bytes
from csclust_ros.settings import Settings

ARENA = Arena(0, 0, 10, 10)
FLEET = Fleet(Settings(blur=0), ARENA)
ME, HOME = 50, (1.0, 1.0)  # the priority and the position of the robot on the bench
SEQUENCES = itertools.count()


class Dice(Random):
    """Gives the robot its priority, and the same draw each time: 0 always speaks."""

    def __init__(self, draw):
        super().__init__(0)
        self.draw = draw

    def random(self):
        return self.draw

    def randrange(self, stop):
        return ME if stop == WRAP else 0


class Bench:
    """It records what the robot decodes and proposes. A proposal is one row, with the id 7."""

    def __init__(self, draw=0.99, **settings):
        self.fleet = Fleet(Settings(**{"blur": 0} | settings), ARENA)
        self.decoded, self.rosters = [], []
        self.robot = Robot(self.fleet, "me", self._decode, self, Dice(draw), b"key")

    def step(self, *packets, at=HOME):
        for packet in packets:
            packet.settings = self.fleet.digest
        return self.robot.step(at, read_packets(map(to_bytes, packets), self.fleet))

    def steps_until(self, state, at=HOME, most=2000):
        for count in range(1, most):
            self.step(at=at)
            if self.robot.state is state:
                return count
        return None

    def from_roster(self, entries, orders, last, counted):
        self.rosters.append([entry.priority for entry in entries])
        return table_at(HOME, weight=len(entries))

    def from_sketch(self, round, last):
        return make_table(Basis.SKETCH, [Row(7, HOME, 1)], reach=1)

    def _decode(self, estimate, earlier):
        self.decoded.append(estimate)
        return lambda: Decoded(np.array([HOME]), np.ones(1), 1.0)


def table_at(*centres, weight=1):
    """From a roster, with the ids 7, 8, ..."""
    return make_table(Basis.ROSTER, [Row(7 + n, at, weight) for n, at in enumerate(centres)])


def part_of(table):
    (part,) = split(Kind.TABLE, table.packed)
    return part


def entry(priority, point=(2.0, 1.0), coalition=-1):
    return Entry(*point, priority, coalition)


def packet(priority, round=0, leader=None, roster=(), plan=Plan.ROSTER, table=None, **parts):
    """From the peer of this priority, whose roster holds these priorities or only its own."""
    fields = {
        "moved": False,
        "table_digest": 0,
        "stamp": 0,
        "asked": priority,
        "sender": f"p{priority}",
        "part": table and part_of(table),
    } | parts
    return Packet(
        settings=FLEET.digest,
        priority=priority,
        sequence=next(SEQUENCES),
        round=round,
        leader=priority if leader is None else leader,
        plan=plan,
        roster_digest=digest_of(roster or [priority]),
        **fields,
    )


def first(priority, round=0, **parts):
    return packet(priority, round, entry=entry(priority), **parts)


def offer(priority, roster, round=0, table=None, **parts):
    """A table for this roster, from its lowest priority."""
    table, digest = table or table_at(HOME), digest_of(roster)
    return packet(priority, round, min(roster), roster, table=table, table_digest=digest, **parts)


def relay(priority, priorities, **parts):
    return packet(priority, relayed={p: entry(p) for p in priorities}, **parts)


def ordering(priority, orders, round=0):
    (part,) = split(Kind.ORDERS, orders.packed)
    return packet(priority, round, stamp=orders.stamp, part=part)
