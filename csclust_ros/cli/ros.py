"""The commands that run one node until they are stopped, and csclust status."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from csclust_ros.cli.parser import given_settings
from csclust_ros.cli.signals import INTERRUPT
from csclust_ros.errors import InputError, printable
from csclust_ros.gold.settings import GoldSettings
from csclust_ros.settings import RobotSettings, Settings

UNWELL = 1


@contextmanager
def ros_running(options: Namespace) -> Iterator[Any]:
    """A ROS context, or else one line on how to get ROS."""
    try:
        from csclust_ros.nodes import messages, runtime  # noqa: F401
    except ImportError as error:
        raise InputError(
            f"{options.command} needs ROS 2 and this package's messages ({error}): build with "
            'colcon and source the workspace, or pip install ".[ros]" with a C++ compiler'
        ) from None
    from csclust_ros.cli.ros_arguments import as_text

    if getattr(options, "discovery", "environment") == "localhost":
        runtime.keep_discovery_on_localhost()
    with as_text(options.ros_args) as ros_args, runtime.ros_context(ros_args) as context:
        yield context


def robot(options: Namespace) -> None:
    with ros_running(options) as context:
        from csclust_ros.nodes.robot import RobotNode

        node = RobotNode(context, given_settings(options, RobotSettings))
        _spin(node)
        node.stop_goals()


def drive(options: Namespace) -> None:
    from csclust_ros.files.positions import log_options, read_positions
    from csclust_ros.files.setting_up import given_map
    from csclust_ros.teams.floor import Floor, OpenFloor

    recording = read_positions(options.positions, log_options(options)).for_rounds(1)
    settings = Settings(**given_settings(options, Settings))
    floor_map = given_map(settings)
    floor = Floor(floor_map, settings.robot_radius) if floor_map else OpenFloor()
    with ros_running(options) as context:
        from csclust_ros.nodes.drive import DriveNode

        points = recording.frames[0].points
        _spin(DriveNode(context, recording.names, points, options.speed, options.frame, floor))


def record(options: Namespace) -> None:
    from csclust_ros.files.bag_writer import open_bag

    with ros_running(options) as context, open_bag(options.bag) as bag:
        from csclust_ros.nodes.recorder import RecorderNode

        node = RecorderNode(context, bag)
        _spin(node)
        node.drain()


def gold_client(options: Namespace) -> None:
    with ros_running(options) as context:
        from csclust_ros.gold.nodes.client import ClientNode

        node = ClientNode(context, given_settings(options, GoldSettings))
        _spin(node)


def gold_aggregator(options: Namespace) -> None:
    with ros_running(options) as context:
        from csclust_ros.gold.nodes.aggregator import AggregatorNode

        node = AggregatorNode(context, given_settings(options, GoldSettings))
        _spin(node)


def status(options: Namespace) -> int:
    with ros_running(options) as context:
        from csclust_ros.nodes.status import listen
        from csclust_ros.watching.status_text import describe

        fleets, advice = listen(context, options.fleet, options.wait, options.forget)
    is_well = bool(fleets) and not any(fleet.problems or fleet.lost for fleet in fleets)
    if options.json:
        report = {"ok": is_well, "fleets": list(map(asdict, fleets)), "advice": advice}
        print(json.dumps(report, indent=2))
    else:
        lines = advice + [line for fleet in fleets for line in describe(fleet)]
        print("\n".join(map(printable, lines)))
    return 0 if is_well else UNWELL


def _spin(node: Any) -> None:
    from rclpy.executors import ExternalShutdownException

    from csclust_ros.nodes.runtime import executor_for

    executor = executor_for(node)
    # An exception at any moment could leave a lock held or a bag half written.
    INTERRUPT.raises = False
    with suppress(ExternalShutdownException):
        while not INTERRUPT.came:
            # Python sees a signal only between waits, and a paused clock would never end one.
            executor.spin_once(timeout_sec=0.5)
