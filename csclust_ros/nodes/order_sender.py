"""Gives a running fleet orders, and gathers the robots' receipts."""

from __future__ import annotations

import time

from rclpy.context import Context
from rclpy.node import Node

import csclust_ros.msg as msg
from csclust_ros.nodes import qos
from csclust_ros.nodes.order_messages import to_message
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.teams.ordering import Request
from csclust_ros.topics import NODE_NAME, shared_topic

REPEAT_SECONDS = 0.2  # discovery may not yet have connected both ways
GRACE_SECONDS = 2.0  # after one robot acts or refuses, for the others to answer too


def send_orders(
    context: Context, fleet: str, request: Request, to_answer: float, to_act: float
) -> list[msg.Receipt]:
    """Each answering robot's furthest receipt. Both waits are in seconds from now."""
    node = Node(f"{NODE_NAME}_order", context=context, start_parameter_services=False)
    inbox = Inbox(node, msg.Receipt, shared_topic(fleet, "receipts"), qos.COMMANDS_FROM_MANY)
    publisher = node.create_publisher(msg.Orders, shared_topic(fleet, "orders"), qos.COMMANDS)
    message, began = to_message(request), time.monotonic()
    deadline = began + to_act
    receipts: dict[str, msg.Receipt] = {}
    while time.monotonic() < (deadline if receipts else began + to_answer):
        publisher.publish(message)
        time.sleep(REPEAT_SECONDS)
        for receipt in sorted(inbox.take(), key=lambda receipt: receipt.state):
            earlier = receipts.get(receipt.robot_id, receipt)
            if receipt.id == request.id and receipt.state >= earlier.state:
                receipts[receipt.robot_id] = receipt
        states = {receipt.state for receipt in receipts.values()}
        if states == {msg.Receipt.ACTING}:
            break
        if msg.Receipt.ACTING in states or states == {msg.Receipt.REFUSED}:
            deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
    return list(receipts.values())
