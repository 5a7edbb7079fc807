"""Finds live clients that share an id, whose summaries would replace each other."""

from __future__ import annotations

import time

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.topics import DIAGNOSTICS
from csclust_ros.watching.fleet_state import values_of

WATCH_SECONDS = 10.0  # after the last sign of a second client


class Namesakes:
    """A summary from another boot may only mean a restart. Then the earlier boot falls silent."""

    def __init__(self, node: Node, fleet: str) -> None:
        self._node, self._fleet = node, fleet
        self._inbox: Inbox | None = None  # only while there is a suspect: a large fleet says much
        self._suspects: dict[str, float] = {}  # until when each is watched
        self._speakers: dict[str, list[str]] = {}  # the last few boots to take turns with an id

    def suspect(self, client: str) -> None:
        self._suspects[client] = time.monotonic() + WATCH_SECONDS
        self._inbox = self._inbox or Inbox(
            self._node, DiagnosticArray, DIAGNOSTICS, qos.LOSSY_FROM_MANY
        )

    def found(self) -> list[str]:
        for array in self._inbox.take() if self._inbox else ():
            for values in map(values_of, array.status):
                client, boot = values["client_id"], values["boot"]
                turns = self._speakers.get(client, [])
                if (
                    client in self._suspects
                    and values["fleet"] == self._fleet
                    and [boot] != turns[-1:]
                ):
                    self._speakers[client] = [*turns[-2:], boot]
                    self.suspect(client)
        for client in [c for c, until in self._suspects.items() if time.monotonic() > until]:
            del self._suspects[client]
            self._speakers.pop(client, None)
        if self._inbox and not self._suspects:
            self._inbox.close()
            self._inbox = None
        return sorted(
            client for client, turns in self._speakers.items() if len(set(turns)) < len(turns)
        )
