"""Where orders reach a robot: from the orders topic, and as GOLD's clusters."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from functools import cached_property

from rclpy.node import Node
from rclpy.publisher import Publisher

import csclust_ros.msg as msg
from csclust_ros.errors import InputError
from csclust_ros.files.geography import Geography
from csclust_ros.files.orders import in_metres, place_in_metres
from csclust_ros.files.spaces import Space
from csclust_ros.nodes import qos
from csclust_ros.nodes.order_messages import from_message
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.robot import Robot, State
from csclust_ros.protocol.shortfalls import shortfalls
from csclust_ros.teams.ordering import Request, give, gold_sites, sites_left_out, with_gold
from csclust_ros.topics import shared_topic

REMEMBERED_IDS = 64  # a sender repeats its orders until it has a receipt


class OrderDesk:
    """`problem` says why the orders' tasks from GOLD are missing."""

    def __init__(self, node: Node, fleet: str, space: Space) -> None:
        self.problem, self._space = "", space
        self._node, self._gold_topic = node, shared_topic(fleet, "gold/result")
        self._copy_topic = shared_topic(fleet, "orders_taken")
        self._orders = Inbox(node, msg.Orders, shared_topic(fleet, "orders"), qos.COMMANDS)
        self._receipts = node.create_publisher(
            msg.Receipt, shared_topic(fleet, "receipts"), qos.COMMANDS
        )
        self._taken: deque[int] = deque(maxlen=REMEMBERED_IDS)
        self._awaited: int | None = None  # the id of orders that no table has followed yet
        self._gold: Inbox | None = None
        self._gold_fault = ""  # of its last result
        self._sites: list[tuple[int, Point]] = []
        self._sites_in = -1  # the version of the orders that had those sites

    @cached_property
    def _copies(self) -> Publisher:
        """For a recorder, which may not discover a sender before that has gone again."""
        return self._node.create_publisher(msg.Orders, self._copy_topic, qos.LATCHED)

    def step(self, robot: Robot | None) -> None:
        messages = self._orders.take()
        # Until it has been through a round, a robot does not know the orders that it would replace.
        if robot is None or robot.state is State.OFF or not robot.rounds_finished:
            return
        if robot.orders.request not in self._taken:
            self._taken.append(robot.orders.request)
        for message in messages:
            self._take(message, robot)
        if self._awaited is not None and _acts_on_its_orders(robot):
            if (decided := robot.decision()).table and robot.orders.request == self._awaited:
                remarks = shortfalls(decided.table, decided.orders, robot.fleet)
                self._answer(robot, self._awaited, msg.Receipt.ACTING, remarks)
            self._awaited = None
        self.problem = self._follow_gold(robot) if robot.orders.tasks_from_gold else ""

    def _take(self, message: msg.Orders, robot: Robot) -> None:
        if not message.id or message.id not in self._taken:
            try:
                give(self._in_plane(from_message(message)), robot)
            except InputError as error:
                self._node.get_logger().warning(
                    f"refusing orders: {error}", throttle_duration_sec=1
                )
                self._answer(robot, message.id, msg.Receipt.REFUSED, [str(error)])
                return
            self._taken.append(message.id)
            self._copies.publish(message)
        self._awaited = message.id
        self._answer(robot, message.id, msg.Receipt.TAKEN, [])

    def _in_plane(self, request: Request) -> Request:
        if not isinstance(space := self._space, Geography):
            return request
        if request.send:
            team, degrees = request.send
            request = replace(request, send=(team, place_in_metres("the place", degrees, space)))
        return replace(request, orders=request.orders and in_metres(request.orders, space))

    def _answer(self, robot: Robot, number: int, state: int, remarks: list[str]) -> None:
        self._receipts.publish(
            msg.Receipt(robot_id=robot.name, id=number, state=state, remarks=remarks)
        )

    def _follow_gold(self, robot: Robot) -> str:
        self._gold = self._gold or Inbox(self._node, msg.GoldResult, self._gold_topic, qos.LATCHED)
        frame = robot.fleet.settings.frame.lstrip("/")
        # An empty result comes from an aggregator that has restarted, and is no news of the world.
        for result in (result for result in self._gold.take() if result.ids):
            try:
                if result.header.frame_id.lstrip("/") != frame:
                    raise InputError(f"GOLD's clusters are not in the frame {frame!r}")
                self._sites = gold_sites(result.ids, result.columns, result.centres)
                self._sites_in, self._gold_fault = -1, ""
            except InputError as error:
                self._gold_fault = str(error)
        # Waiting for a table first keeps robots with different results from overruling each other.
        if self._sites and self._sites_in != robot.orders.version and _acts_on_its_orders(robot):
            revised = with_gold(robot.orders, self._sites, robot.fleet)
            self._sites_in = revised.version if revised is robot.orders else -1
            robot.orders = revised
        if self._sites or robot.orders.found:
            return self._gold_fault or sites_left_out(robot.orders, len(self._sites))
        return self._gold_fault or f"waiting for GOLD's clusters on {self._gold_topic}"


def _acts_on_its_orders(robot: Robot) -> bool:
    decided = robot.decision()
    return decided.orders is robot.orders and decided.status is not Status.OWN
