"""GOLD's aggregator node: it clusters whatever summaries it holds, and never waits for a client."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.context import Context
from rclpy.serialization import serialize_message
from visualization_msgs.msg import MarkerArray

import csclust_ros.msg as msg
from csclust_ros.errors import BadPacket, InputError
from csclust_ros.gold.columns import shown
from csclust_ros.gold.ids import IdMemory, inherit_ids
from csclust_ros.gold.ledger import Ledger
from csclust_ros.gold.model import Model
from csclust_ros.gold.nodes import messages as gold_messages
from csclust_ros.gold.nodes.namesakes import Namesakes
from csclust_ros.gold.nodes.node import GoldNode
from csclust_ros.gold.server import fit_model
from csclust_ros.gold.settings import AGGREGATOR_NODE
from csclust_ros.gold.state import StateFolder
from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox, seconds
from csclust_ros.topics import GOLD_AGGREGATOR_NAME

QUIET_SECONDS = 0.3  # without a new summary, before it clusters
PATIENCE_SECONDS = 2.0  # after which it clusters although summaries keep coming
RECALL_SECONDS = 15.0  # after its first result, for which clients may remind it of earlier ids


class AggregatorNode(GoldNode):
    def __init__(self, context: Context, options: dict[str, Any]) -> None:
        super().__init__(GOLD_AGGREGATOR_NAME, context, options, AGGREGATOR_NODE)
        folder = self.settings.state_dir
        self._state = StateFolder(Path(folder)) if folder else None
        if self.settings.method == "paper":  # compiling must not hold up the first result
            from csclust_ros.gold.learning import compile_now

            compile_now()
        many = qos.LATCHED_BY_MANY
        self._reminders: Inbox | None = Inbox(self, msg.GoldIds, self.shared("ids"), many, raw=True)
        self._summaries = Inbox(self, msg.GoldSummary, self.shared("summaries"), many, raw=True)
        self._result = self.create_publisher(msg.GoldResult, self.shared("result"), qos.LATCHED)
        self._markers = self.create_publisher(MarkerArray, self.shared("markers"), qos.LATCHED)

        self._ledger, self._namesakes = Ledger(), Namesakes(self, self.settings.fleet)
        self._model: Model | None = None
        self._memory: IdMemory | None = None
        self._revision = self._recalled = 0
        self._changed: dict[str, bytes | None] = {}  # since the last result
        self._used: list[str] = []
        self._outvoted: list[str] = []
        self._changed_at, self._due_at, self._recall_until = 0.0, np.inf, np.inf
        self._fault, self._warning, self._fit_seconds = "", "", 0.0
        if self._state:
            self._hear(self._state.summaries(), self._state.ids())

    def step(self) -> None:
        self._hear(self._summaries.take(), self._reminders.take() if self._reminders else [])
        if self.settings.summary_timeout:
            for client in self._ledger.expire(seconds(self), self.settings.summary_timeout):
                self._changed[client] = None
                self._note_change()
        now = time.monotonic()
        if self._due_at < np.inf and now >= min(self._due_at, self._changed_at + QUIET_SECONDS):
            self._due_at, self._recall_until = np.inf, min(self._recall_until, now + RECALL_SECONDS)
            self._cluster()
        if self._reminders and now > self._recall_until:
            self._reminders.close()  # with no reader, the clients' copies cost no traffic
            self._reminders = None

    def report(self) -> None:
        super().report()
        if self._model and self._markers.get_subscription_count():
            self._show()

    def error(self) -> str:
        if shared := self._namesakes.found():
            return f"two live clients have the id {shown(shared)}, and replace each other's data"
        return ""

    def health(self) -> tuple[str, dict[str, object]]:
        found = len(self._model.counts) if self._model else 0
        problems = {
            self._fault: self._fault,
            "another aggregator is running": self.count_publishers(self._result.topic_name) > 1,
            f"waiting for summaries on {self._summaries.topic}": not self._model,
            f"leaving out {shown(self._outvoted)}: other columns than most": self._outvoted,
            self._warning: self._warning,
        }
        took = f"{self._fit_seconds:.2f}"
        values = {"clients": len(self._used), "clusters": found, "fit_time": took}
        return next(filter(problems.get, problems), ""), values

    def _hear(self, summaries: list[bytes], reminders: list[bytes]) -> None:
        now = seconds(self)
        for data in summaries:
            client = ""
            try:
                message = gold_messages.decoded(data, msg.GoldSummary)
                if not (client := message.client_id) or "\N{REPLACEMENT CHARACTER}" in client:
                    raise InputError("its client_id is empty, or not UTF-8")
                gold_messages.check_frame(message.header, self.settings.frame)
                summary = gold_messages.read_summary(message)
                if self._ledger.has_other_boot(client, message.boot):
                    self._namesakes.suspect(client)
                if self._ledger.offer(client, message.boot, message.sequence, summary, now):
                    self._changed[client] = data if summary else None
                    self._note_change()
            except (InputError, BadPacket) as error:
                self.drop("summaries", f"from {client!r}: {error}")
        for data in reminders:
            try:
                message = gold_messages.decoded(data, msg.GoldIds)
                if message.boot != self.boot and message.revision > self._recalled:
                    self._memory = gold_messages.read_memory(message)
                    self._recalled = message.revision
                    self._revision = max(self._revision, message.revision)
                    self._note_change()
            except InputError as error:
                self.drop("ids", error)

    def _note_change(self) -> None:
        self._changed_at = time.monotonic()
        self._due_at = min(self._due_at, self._changed_at + PATIENCE_SECONDS)

    def _cluster(self) -> None:
        began, (summaries, self._outvoted) = time.monotonic(), self._ledger.agreeing()
        try:
            fitted = fit_model([*summaries.values()], self.settings) if summaries else (None, "")
        except ValueError as error:  # values so extreme that the arithmetic fails
            self._fault = f"keeping the last result, as the summaries give none: {error}"
            return
        self._used, self._fault, (self._model, self._warning) = list(summaries), "", fitted
        result = msg.GoldResult(
            client_ids=self._used, clusters_given=self.settings.clusters is not None
        )
        if self._model:
            self._memory = inherit_ids(self._model, self._memory)
            self._revision += 1
            gold_messages.fill_result(result, self._model, self._memory)
            result.memory.boot, result.memory.revision = self.boot, self._revision % 2**32
        result.header, self._fit_seconds = self.header(), time.monotonic() - began
        try:  # first, so that a restart cannot lose what has been published
            if self._state:
                ids = serialize_message(result.memory) if summaries else None
                self._state.write(self._changed, ids)
            self._changed = {}
        except (InputError, OSError) as error:
            self._fault = f"state_dir is out of date: {error}"
        self._result.publish(result)
        self._show()

    def _show(self) -> None:
        ids = self._memory.ids[: self._memory.live] if self._memory else np.empty(0)
        self._markers.publish(gold_messages.markers(self.header(), self._model, ids))
