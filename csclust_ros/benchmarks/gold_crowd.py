"""Many GOLD clients as nodes of one process, to time an aggregator that runs in another."""

from __future__ import annotations

import time
from collections.abc import Sequence

from rclpy.context import Context
from std_msgs.msg import Header

import csclust_ros.msg as msg
from csclust_ros.errors import InputError
from csclust_ros.gold import Model, Summary
from csclust_ros.gold.nodes import messages as gold_messages
from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.nodes.swarm import LightNode
from csclust_ros.topics import GOLD_CLIENT_NAME, shared_topic

PATIENCE_SECONDS = 120


def send_and_wait(context: Context, summaries: Sequence[Summary]) -> tuple[Model | None, float]:
    """The first model that uses all the summaries, and the seconds from the last one to it."""
    names = [f"r{number}" for number in range(len(summaries))]
    nodes = [LightNode(GOLD_CLIENT_NAME, f"/{name}", context) for name in names]
    topic, header = shared_topic("", "gold/summaries"), Header(frame_id="map")
    publishers = [node.create_publisher(msg.GoldSummary, topic, qos.LATCHED) for node in nodes]
    inbox = Inbox(nodes[0], msg.GoldResult, shared_topic("", "gold/result"), qos.LATCHED)
    deadline = time.monotonic() + PATIENCE_SECONDS

    def pause() -> None:
        if time.monotonic() > deadline:
            raise InputError(f"the aggregator gave no full result in {PATIENCE_SECONDS} s")
        time.sleep(0.01)

    while not publishers[-1].get_subscription_count():
        pause()
    for name, publisher, summary in zip(names, publishers, summaries, strict=True):
        publisher.publish(gold_messages.summary_message(header, name, 0, 1, summary))
    sent_at = time.monotonic()
    while not (full := [result for result in inbox.take() if len(result.client_ids) == len(names)]):
        pause()
    return gold_messages.read_model(full[0]), time.monotonic() - sent_at
