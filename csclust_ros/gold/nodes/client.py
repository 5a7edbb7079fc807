"""GOLD's client node: observations in, one summary to the aggregator, labelled points out."""

from __future__ import annotations

import time
from collections import deque
from typing import Any

import numpy as np
from rclpy.context import Context
from sensor_msgs.msg import PointCloud2

import csclust_ros.msg as msg
from csclust_ros.errors import InputError
from csclust_ros.gold.client import Client
from csclust_ros.gold.model import Model
from csclust_ros.gold.nodes import messages as gold_messages
from csclust_ros.gold.nodes.node import GoldNode
from csclust_ros.gold.nodes.points import KINDS, Points, labelled_cloud, read_points
from csclust_ros.gold.settings import CLIENT_NODE, listed
from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.nodes.transforms import Transforms
from csclust_ros.protocol.packet import MAX_NAME_BYTES
from csclust_ros.topics import GOLD_CLIENT_NAME

OBSERVATIONS = "observations"
WINDOW_QUEUE = 100  # messages that may come between two steps
PATIENCE_SECONDS = 10.0
TF_SECONDS = 3.0  # for which a message waits for its transform
UNLABELLED = -1


class ClientNode(GoldNode):
    def __init__(self, context: Context, options: dict[str, Any]) -> None:
        super().__init__(GOLD_CLIENT_NAME, context, options, CLIENT_NODE)
        self._name = self.settings.client_id or self.get_namespace().lstrip("/")
        if not 0 < len(self._name.encode()) <= MAX_NAME_BYTES:
            raise InputError(
                f"client_id = {self._name!r}, but it must have 1 to {MAX_NAME_BYTES} bytes: "
                "set it, or a namespace"
            )
        self._observations = Observations(self, WINDOW_QUEUE if self.settings.window else 1)
        self._results = Inbox(self, msg.GoldResult, self.shared("result"), qos.LATCHED, raw=True)
        self._summaries = self.create_publisher(
            msg.GoldSummary, self.shared("summaries"), qos.LATCHED
        )
        self._memory = self.create_publisher(msg.GoldIds, self.shared("ids"), qos.LATCHED)
        self._labelled = self.create_publisher(PointCloud2, "labelled", qos.LATCHED)

        self._waiting: Points | None = None  # newer than those that were summarised
        self._points: Points | None = None
        self._client: Client | None = None
        self._unplaced: deque[tuple[float, Any]] = deque(maxlen=WINDOW_QUEUE)  # with when they came
        self._transforms: Transforms | None = None
        self._model: Model | None = None
        self._ids, self._counted = np.empty(0, np.int64), False
        self._sequence, self._sent = 0, False
        self._due_at = self._sending_since = 0.0
        self._input_problem = self._result_problem = ""

    def step(self) -> None:
        self._observe()
        changed = self._hear_result()
        if self._waiting and time.monotonic() >= self._due_at:
            changed |= self._summarise(self._waiting)
            self._waiting, self._due_at = None, time.monotonic() + self.settings.period
        if changed and self._points and self._client:
            self._label(self._points, self._client)

    def health(self) -> tuple[str, dict[str, object]]:
        summary = self._client.summary if self._client else None
        values = {
            "client_id": self._name,
            "boot": self.boot,
            "rows": len(self._points.rows) if self._points else 0,
            "summarised rows": summary.counts.sum() if summary else 0,
            "clusters": len(self._ids),
        }
        problems = {
            self._observations.problem: not self._points,
            f"waiting for a result on {self._results.topic}": not self._model,
            "the result lacks this client's summary: see the aggregator's log": summary
            and not self._counted
            and time.monotonic() > self._sending_since + PATIENCE_SECONDS,
        }
        present = [self._input_problem, self._result_problem, *filter(problems.get, problems)]
        return next(filter(None, present), ""), values

    def _observe(self) -> None:
        settings = self.settings
        self._unplaced += [(time.monotonic(), message) for message in self._observations.take()]
        if self._transforms:
            self._transforms.update()
        while self._unplaced:
            came, message = self._unplaced.popleft()
            try:
                points = read_points(message, listed(settings.fields), self._transform_of(message))
            except (LookupError, InputError) as error:
                if isinstance(error, LookupError) and time.monotonic() < came + TF_SECONDS:
                    self._unplaced.appendleft((came, message))
                    return
                self._refuse(error)
                continue
            earlier, self._input_problem = self._waiting or self._points, ""
            self._waiting = points.after(earlier, settings.window) if settings.window else points

    def _transform_of(self, message: Any) -> Any:
        """Into the fleet's frame, as it was when the message was made. None if it needs none."""
        header, frame = getattr(message, "header", None), self.settings.frame.lstrip("/")
        if header is None or header.frame_id.lstrip("/") == frame:
            return None
        wrong = f"it is in the frame {header.frame_id[:64]!r}, but frame is {frame!r}"
        try:
            self._transforms = self._transforms or Transforms(self)
        except InputError as error:
            raise InputError(f"{wrong}; {error}") from None
        if found := self._transforms.find(frame, header.frame_id, header.stamp):
            return found.transform
        raise LookupError(
            f"{wrong}, and {self._transforms.topics[0]} has no transform at its stamp"
        )

    def _refuse(self, error: Exception) -> None:
        self._input_problem = f"refusing the message on {self._observations.topic}: {error}"
        self.drop(OBSERVATIONS, error)

    def _summarise(self, points: Points) -> bool:
        try:
            self._client = Client.of(points.rows, points.columns, self.settings)
        except InputError as error:
            self._refuse(error)
            return False
        self._points, summary = points, self._client.summary
        if not self._sent:
            self._sending_since = time.monotonic()
        if summary or self._sent:  # having too few rows now withdraws the last summary
            self._sequence, self._sent = self._sequence + 1, summary is not None
            self._summaries.publish(
                gold_messages.summary_message(
                    self.header(), self._name, self.boot, self._sequence, summary
                )
            )
        return True

    def _hear_result(self) -> bool:
        for data in self._results.take():
            try:
                result = gold_messages.decoded(data, msg.GoldResult)
                gold_messages.check_frame(result.header, self.settings.frame)
                self._model = gold_messages.read_model(result)
            except InputError as error:
                self.drop("results", error)
                continue
            self._ids, self._counted = np.array(result.ids), self._name in result.client_ids
            # An aggregator that has not heard this client may not have heard its memory either.
            if self._counted:
                self._memory.publish(result.memory)
            return True
        return False

    def _label(self, points: Points, client: Client) -> None:
        clusters, levels = np.full(len(points.rows), UNLABELLED), np.empty((0, 0))
        self._result_problem = ""
        if self._model:
            try:
                leaves = client.leaves(self._model)
                clusters = self._ids[self._model.clusters[leaves]]
                levels = self._model.levels[:, leaves]
                self._result_problem = client.advice(self._model)
            except InputError as error:
                self._result_problem = f"no labels: {error}"
        self._labelled.publish(labelled_cloud(self.header(), points, clusters, levels))


class Observations:
    """One subscription, of the type that is published and with a QoS that hears every publisher."""

    def __init__(self, node: GoldNode, depth: int) -> None:
        self._node, self._depth = node, depth
        self.topic: str = node.resolve_topic_name(OBSERVATIONS)
        self.problem = f"waiting for observations on {self.topic}"
        self._inbox: Inbox | None = None
        self._kind, self._weakness = "", 0

    def take(self) -> list[Any]:
        messages = self._inbox.take() if self._inbox else []
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        kinds = {publisher.topic_type for publisher in publishers}
        kind = next((kind for kind in (self._kind, *KINDS) if kind in kinds), None)
        if kind is None:
            if kinds:
                self.problem = f"{self.topic} has type {min(kinds)}, not {' or '.join(KINDS)}"
            return messages
        offered = (qos.matching(p.qos_profile) for p in publishers if p.topic_type == kind)
        weakest = max(offered, key=qos.weakness)
        # Never a stronger one again, which would hear a latched message a second time.
        if kind != self._kind or qos.weakness(weakest) > self._weakness:
            if self._inbox:
                self._inbox.close()
            profile = qos.deep(qos.BY_NAME[weakest], self._depth)
            self._inbox = Inbox(self._node, KINDS[kind], OBSERVATIONS, profile)
            self._kind, self._weakness = kind, qos.weakness(weakest)
        return messages
