"""The two ways to hand a goal to a navigation stack."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any, Protocol
from uuid import uuid4

from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionClient
from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from csclust_ros.errors import InputError
from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox

ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)


class Navigator(Protocol):
    refused: bool  # the last goal was turned down, so nothing is running

    def obstacle(self) -> str:
        """Why no goal can be sent now, if so."""

    def has_it_in_hand(self) -> bool:
        """Whether our last goal is known to be running, reached, or cancelled on purpose."""

    def send(self, goal: PoseStamped) -> None: ...

    def cancel(self) -> None: ...


def choose_interface(interface: str) -> str:
    installed = find_spec("nav2_msgs") is not None
    if interface == "action" and not installed:
        raise InputError("goal_interface = action, but nav2_msgs is not installed")
    return interface if interface != "auto" else "action" if installed else "topic"


class TopicNavigator:
    """goal_pose gives no answer, and cannot cancel one goal without risking someone else's."""

    refused = False

    def __init__(self, node: Node) -> None:
        self._publisher = node.create_publisher(PoseStamped, "goal_pose", qos.RELIABLE)

    def obstacle(self) -> str:
        heard = self._publisher.get_subscription_count() > 0
        return "" if heard else f"no one subscribes to {self._publisher.topic_name}"

    def has_it_in_hand(self) -> bool:
        return False

    def send(self, goal: PoseStamped) -> None:
        self._publisher.publish(goal)

    def cancel(self) -> None:
        pass


class ActionNavigator:
    def __init__(self, node: Node) -> None:
        from nav2_msgs.action import NavigateToPose

        self.refused = False
        self._request = NavigateToPose.Goal
        self._client = ActionClient(node, NavigateToPose, "navigate_to_pose")
        self._inbox = Inbox(node, GoalStatusArray, "navigate_to_pose/_action/status", qos.LATCHED)
        self._statuses: dict[bytes, int] = {}
        self._ours: list[bytes] = []
        self._handle: Any = None
        self._wanted = False
        self._concluded = False

    def obstacle(self) -> str:
        for message in self._inbox.take():
            self._statuses = {
                bytes(s.goal_info.goal_id.uuid): s.status for s in message.status_list
            }
        if not self._client.server_is_ready():
            self._statuses = {}
            return "the navigate_to_pose server is not up"
        if any(
            status in ACTIVE and key not in self._ours for key, status in self._statuses.items()
        ):
            return "navigate_to_pose is busy with someone else's goal"
        return ""

    def has_it_in_hand(self) -> bool:
        status = self._statuses.get(self._ours[-1]) if self._ours else None
        self._concluded |= status in (GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_CANCELED)
        return self._concluded or status in ACTIVE

    def send(self, goal: PoseStamped) -> None:
        self._ours = [*self._ours[-8:], uuid4().bytes]
        self._wanted, self._concluded, self.refused = True, False, False
        identity = UUID(uuid=list(self._ours[-1]))
        reply = self._client.send_goal_async(self._request(pose=goal), goal_uuid=identity)
        reply.add_done_callback(self._on_reply)

    def cancel(self) -> None:
        self._wanted = False
        if self._handle is not None:
            self._handle.cancel_goal_async()
            self._handle = None

    def _on_reply(self, reply: Any) -> None:
        self.refused = not reply.result().accepted
        if not self.refused:
            self._handle = reply.result()
            if not self._wanted:  # goals were switched off while the request was on its way
                self.cancel()
