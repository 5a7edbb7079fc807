"""Feeds a listener from a running fleet's topics. It publishes nothing."""

from __future__ import annotations

import re

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.context import Context

import csclust_ros.msg as msg
from csclust_ros.nodes import qos
from csclust_ros.nodes.maps import AnyMap
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.nodes.swarm import LightNode
from csclust_ros.topics import DIAGNOSTICS, NODE_NAME, shared_topic
from csclust_ros.watching.listener import Listener, Snapshot

SURVEY_SECONDS = 2.0  # the graph of a large fleet takes long to list


class Watcher:
    def __init__(self, context: Context, fleet: str | None, listener: Listener) -> None:
        """Without a `fleet`, it watches the first that it finds."""
        self._node, self._listener = LightNode(f"{NODE_NAME}_watch", "", context), listener
        self._diagnostics = Inbox(self._node, DiagnosticArray, DIAGNOSTICS, qos.LOSSY_FROM_MANY)
        self._map, self._surveyed_at = AnyMap(self._node), -SURVEY_SECONDS
        self._inboxes: tuple[Inbox, Inbox, Inbox] | None = None
        if fleet is not None:
            self._subscribe(fleet)

    def snapshot(self, now: float) -> Snapshot:
        if not (self._inboxes and self._map.topic) and now > self._surveyed_at + SURVEY_SECONDS:
            self._survey()
            self._surveyed_at = now
        listener = self._listener
        if self._inboxes:
            charters, results, packets = (inbox.take() for inbox in self._inboxes)
            for charter in {charter.settings: charter for charter in charters}.values():
                listener.hear_charter(charter)
            for result in results:
                listener.hear_gold(result)
            listener.hear_packets(packets, now)
        listener.hear_diagnostics([s for m in self._diagnostics.take() for s in m.status], now)
        if grid := self._map.take():
            listener.hear_map(grid)
        return listener.snapshot(now)

    def _survey(self) -> None:
        topics = self._node.get_topic_names_and_types()
        self._map.survey(topics)
        for topic, _ in sorted(topics, key=lambda entry: len(entry[0])):
            if not self._inboxes and (match := re.fullmatch(r"/csclust/(?:(\w+)/)?packets", topic)):
                self._subscribe(match[1] or "")

    def _subscribe(self, fleet: str) -> None:
        node = self._node
        self._inboxes = (
            Inbox(node, msg.Charter, shared_topic(fleet, "charters"), qos.LATCHED_BY_MANY),
            Inbox(node, msg.GoldResult, shared_topic(fleet, "gold/result"), qos.LATCHED),
            Inbox(node, msg.Packet, shared_topic(fleet, "packets"), qos.LOSSY_FROM_MANY, raw=True),
        )
