"""Topics whose type and QoS are not ours to choose, so that a subscription must follow them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, TypeVar

from rclpy.node import Node

from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox


class MatchingInbox:
    """Once there is a publisher, it loads the type and subscribes with a QoS that hears it."""

    def __init__(self, node: Node, name: str, types: Sequence[str], raw: bool = False) -> None:
        """`types` are those that it can read, as in nav_msgs/msg/Odometry, the preferred first."""
        self.topic: str = node.resolve_topic_name(name)
        self._node, self._name, self._raw = node, name, raw
        self._types, self._type = types, types[0]
        self._offers: dict[str, set[str]] = {}  # the publishers' profiles, by type
        self._inboxes: dict[str, Inbox] = {}  # by profile

    @property
    def is_offered(self) -> bool:
        return self._type in self._offers

    @property
    def kind(self) -> Any:
        package, _, name = self._type.split("/")
        return getattr(import_module(f"{package}.msg"), name)

    def survey(self) -> None:
        self._offers = {}
        for publisher in self._node.get_publishers_info_by_topic(self.topic):
            profile = qos.matching(publisher.qos_profile)
            self._offers.setdefault(publisher.topic_type, set()).add(profile)
        usable = [name for name in self._types if name in self._offers]
        if usable and not self.is_offered:
            self.close()  # one process cannot hold a topic under two types
            self._type = usable[0]
        self._listen(self._offers.get(self._type, ()))

    def take(self) -> list[Any]:
        return [message for inbox in self._inboxes.values() for message in inbox.take()]

    def close(self) -> None:
        while self._inboxes:
            self._inboxes.popitem()[1].close()

    def _listen(self, profiles: Iterable[str]) -> None:
        """Earlier inboxes stay, since one may hold the only message that will ever come."""
        for profile in set(profiles) - self._inboxes.keys():
            self._inboxes[profile] = Inbox(
                self._node, self.kind, self._name, qos.BY_NAME[profile], self._raw
            )


Candidate = TypeVar("Candidate", bound=MatchingInbox)


def first_offered(candidates: list[Candidate]) -> Candidate | None:
    """The first that has a publisher. Those after it are closed, and leave the list for good."""
    for place, inbox in enumerate(candidates):
        inbox.survey()
        if inbox.is_offered:
            while len(candidates) > place + 1:
                candidates.pop().close()
            return inbox
    return None
