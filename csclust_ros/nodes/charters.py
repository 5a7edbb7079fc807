"""Tells peers the settings behind this robot's packets, and learns theirs.

Robots that take the arena from their maps all move to the least one that holds each robot's. Arenas
only grow, so the order in which robots hear of each other does not matter.
"""

from __future__ import annotations

from contextlib import suppress

from rclpy.node import Node

import csclust_ros.msg as msg
from csclust_ros.decoding.selection import make_fleet
from csclust_ros.errors import InputError
from csclust_ros.nodes import messages, qos
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.endpoint import MAX_PEERS
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.settings import Settings
from csclust_ros.topics import shared_topic

GROWTH_SLACK = 0.25  # [arena sides] or a map that grows each second would change the arena as often


class Charters:
    def __init__(self, node: Node, settings: Settings, name: str, arena: Arena | None) -> None:
        """A given `arena` never changes."""
        self.arena, self._is_fixed = arena, arena is not None
        self.changes = 0  # of any robot's settings
        self._node, self._settings, self._name = node, settings, name
        self._topic = shared_topic(settings.fleet, "charters")
        self._publisher = node.create_publisher(msg.Charter, self._topic, qos.LATCHED)
        self._inbox: Inbox | None = None
        self._heard: dict[str, msg.Charter] = {}
        self._ours, self._mapped = msg.Charter(), arena

    def announce(self, fleet: Fleet) -> None:
        self._ours, self.changes = messages.charter(self._name, fleet), self.changes + 1
        self._publisher.publish(self._ours)

    def follow(self, mapped: Arena | None) -> None:
        """Widen the arena to the robot's own map, and to those of its peers."""
        if self._is_fixed or mapped is None:
            return
        if mapped != self._mapped:
            slack = round(GROWTH_SLACK * mapped.side, 3)
            self.arena = self.arena.joined(mapped, slack) if self.arena else mapped
            self._mapped = mapped
        for theirs in self._take():
            with suppress(InputError):
                arena = Arena(*theirs.arena.tolist())
                wider = arena.joined(self.arena or arena)
                if wider != self.arena and self._is_ours_but_for(arena, theirs):
                    self.arena = wider

    def mismatch(self) -> tuple[str, str] | None:
        """The latest peer with other settings, and how they differ."""
        if self._is_fixed:  # such a robot pays for its peers' charters only now
            self._take()
        for theirs in reversed(self._heard.values()):
            if theirs.settings != self._ours.settings and theirs.sender != self._name:
                return theirs.sender, messages.differences(self._ours, theirs)
        return None

    def _is_ours_but_for(self, arena: Arena, theirs: msg.Charter) -> bool:
        return bool(make_fleet(self._settings, arena).digest == theirs.settings)

    def _take(self) -> list[msg.Charter]:
        self._inbox = self._inbox or Inbox(
            self._node, msg.Charter, self._topic, qos.LATCHED_BY_MANY
        )
        for theirs in (charters := self._inbox.take()):
            self._heard.pop(theirs.sender, None)
            self._heard[theirs.sender] = theirs
            if len(self._heard) > MAX_PEERS:
                del self._heard[next(iter(self._heard))]
        self.changes += len(charters)
        return charters
