"""The commands that run one of GOLD's nodes until they are stopped."""

from __future__ import annotations

from argparse import Namespace

from csclust_ros.cli.gold_options import given_gold_settings
from csclust_ros.cli.ros import _spin, ros_running


def gold_client(options: Namespace) -> None:
    with ros_running(options) as context:
        from csclust_ros.nodes.gold_client import ClientNode

        _spin(ClientNode(context, given_gold_settings(options)))


def gold_aggregator(options: Namespace) -> None:
    with ros_running(options) as context:
        from csclust_ros.nodes.gold_aggregator import AggregatorNode

        _spin(AggregatorNode(context, given_gold_settings(options)))
