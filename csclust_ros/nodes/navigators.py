"""The two ways to hand a goal to a navigation stack, and what becomes of that goal."""

from __future__ import annotations

import math
from collections import deque
from importlib.util import find_spec
from typing import Any
from uuid import uuid4

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from csclust_ros.errors import InputError
from csclust_ros.nodes import qos
from csclust_ros.nodes.servers import ACTIVE, HELPERS, MISSIONS, NAVIGATOR, Server

ANSWER_SECONDS = 2.0  # within which a working navigator has started on a goal
REMEMBERED_GOALS = 8  # earlier ones of ours may still be winding down


def choose_interface(interface: str) -> str:
    installed = find_spec("nav2_msgs") is not None
    if interface == "action" and not installed:
        raise InputError("goal_interface = action, but nav2_msgs is not installed")
    return interface if interface != "auto" else "action" if installed else "topic"


class Navigator:
    def __init__(self, node: Node) -> None:
        self._server = Server(node, NAVIGATOR)
        self._others = [Server(node, name) for name in (*MISSIONS, *HELPERS)]
        self._ours: deque[bytes] = deque(maxlen=REMEMBERED_GOALS)
        self._goal: bytes | None = None  # the id of the last one sent, if that is known
        self._status = GoalStatus.STATUS_UNKNOWN
        self._now, self._sent_at, self._starts = 0.0, -math.inf, 0
        self._refusal = self._reason = ""

    def update(self, now: float) -> None:
        self._now = now
        for server in (self._server, *self._others):
            server.update(now)
        self._recognise()
        # A server forgets a goal some time after its end, and all goals when it dies.
        ended = GoalStatus.STATUS_UNKNOWN if self._status in ACTIVE else self._status
        self._status = self._server.goals.get(self._goal or b"", ended)

    @property
    def is_listening(self) -> bool:
        """Whether it has yet to hear what a newly found server is doing."""
        return not all(server.is_heard(self._now) for server in (self._server, *self._others))

    @property
    def has_it_in_hand(self) -> bool:
        """Whether our last goal is known to be running, reached, or cancelled on purpose."""
        return self._status not in (GoalStatus.STATUS_UNKNOWN, GoalStatus.STATUS_ABORTED)

    @property
    def has_lost_it(self) -> bool:
        """Whether our last goal is known not to run, so that another would preempt nothing."""
        restarted = 0 < self._starts < self._server.starts
        return bool(self._refusal) or (restarted and not self.has_it_in_hand)

    def obstacle(self) -> str:
        """Why no goal may be sent now, if so."""
        active = self._server.active()
        busy = [NAVIGATOR] if active.difference(self._ours) else []
        busy += [s.name for s in self._others if s.active() and not (active and s.name in HELPERS)]
        return self._absence() or (f"{busy[0]} is busy with someone else's goal" if busy else "")

    def trouble(self) -> str:
        """What went wrong with the last goal, if anything."""
        if self._status == GoalStatus.STATUS_ABORTED:
            return f"{NAVIGATOR} aborted the goal{self._reason}"
        if self._status == GoalStatus.STATUS_CANCELED:
            return "someone cancelled the goal: switch goals off and on to send it again"
        is_due = self._starts and self._now - self._sent_at > ANSWER_SECONDS
        if is_due and self._status == GoalStatus.STATUS_UNKNOWN:
            return self._refusal or f"{NAVIGATOR} is not working on the goal"
        return self._refusal

    def send(self, goal: PoseStamped) -> None:
        self._forget()
        self._sent_at, self._starts = self._now, self._server.starts
        self._send(goal)

    def cancel(self) -> None:
        self._forget()

    def _forget(self) -> None:
        self._goal, self._status, self._starts = None, GoalStatus.STATUS_UNKNOWN, 0
        self._refusal = self._reason = ""

    def _recognise(self) -> None:
        """Find our last goal among the server's, where its id is not ours to choose."""

    def _absence(self) -> str:
        raise NotImplementedError

    def _send(self, goal: PoseStamped) -> None:
        raise NotImplementedError


class TopicNavigator(Navigator):
    """goal_pose gives no answer, and cannot cancel one goal without risking someone else's."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._publisher = node.create_publisher(PoseStamped, "goal_pose", qos.RELIABLE)
        self._earlier: set[bytes] = set()

    def _recognise(self) -> None:
        """Nav2 makes an action goal of the message, so the first new one is taken as ours."""
        if self._goal is None and 0 <= self._now - self._sent_at < ANSWER_SECONDS:
            self._goal = next((key for key in self._server.goals if key not in self._earlier), None)
            if self._goal:
                self._ours.append(self._goal)

    def _absence(self) -> str:
        heard = self._publisher.get_subscription_count() > 0
        return "" if heard else f"no one subscribes to {self._publisher.topic_name}"

    def _send(self, goal: PoseStamped) -> None:
        self._earlier = set(self._server.goals)
        self._publisher.publish(goal)


class ActionNavigator(Navigator):
    def __init__(self, node: Node) -> None:
        from nav2_msgs.action import NavigateToPose

        super().__init__(node)
        self._request = NavigateToPose.Goal
        self._client = ActionClient(node, NavigateToPose, NAVIGATOR)
        self._handle: Any = None

    def cancel(self) -> None:
        super().cancel()
        if self._handle is not None:
            self._handle.cancel_goal_async()
            self._handle = None

    def _absence(self) -> str:
        return "" if self._client.server_is_ready() else f"the {NAVIGATOR} server is not up"

    def _send(self, goal: PoseStamped) -> None:
        self._goal = key = uuid4().bytes
        self._ours.append(key)
        identity = UUID(uuid=list(key))
        reply = self._client.send_goal_async(self._request(pose=goal), goal_uuid=identity)
        reply.add_done_callback(lambda reply: self._on_reply(key, reply.result()))

    def _on_reply(self, key: bytes, handle: Any) -> None:
        if key != self._goal:
            if handle.accepted and self._goal is None:  # it was called off while on its way
                handle.cancel_goal_async()
        elif handle.accepted:
            self._handle = handle
            outcome = handle.get_result_async()
            outcome.add_done_callback(lambda reply: self._on_result(key, reply.result().result))
        else:
            self._refusal = f"{NAVIGATOR} refused the goal: it may not be active yet"

    def _on_result(self, key: bytes, result: Any) -> None:
        code = getattr(result, "error_code", 0)  # Humble has neither
        text = getattr(result, "error_msg", "")
        if key == self._goal and (code or text):
            self._reason = f" with error {code} {text}".rstrip()
