"""The stand-alone robot node. It only translates between topics and the core."""

from __future__ import annotations

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, astuple, replace
from functools import partial
from typing import Any

import numpy as np
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.context import Context
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Float64MultiArray, Header
from visualization_msgs.msg import MarkerArray

import csclust_ros.msg as msg
from csclust_ros.decoding.selection import make_decoder, make_fleet
from csclust_ros.errors import InputError
from csclust_ros.files.geography import Geography
from csclust_ros.files.orders import in_metres, read_orders
from csclust_ros.files.projection import Projection
from csclust_ros.files.spaces import given_arena, in_space, robot_space
from csclust_ros.nodes import messages, qos
from csclust_ros.nodes.abilities import Abilities
from csclust_ros.nodes.background import BackgroundProposer
from csclust_ros.nodes.charters import Charters
from csclust_ros.nodes.goals import Goals
from csclust_ros.nodes.health import Health
from csclust_ros.nodes.maps import MapSource
from csclust_ros.nodes.navigators import choose_interface
from csclust_ros.nodes.order_desk import OrderDesk
from csclust_ros.nodes.parameters import declare_settings
from csclust_ros.nodes.poses import make_pose_source
from csclust_ros.nodes.runtime import Inbox, seconds
from csclust_ros.protocol.answer import Decision
from csclust_ros.protocol.arena import UNIT_SQUARE
from csclust_ros.protocol.endpoint import Endpoint
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import NO_ORDERS, Orders
from csclust_ros.protocol.packet import check_id
from csclust_ros.protocol.robot import Robot
from csclust_ros.simulation.decisions import Decisions
from csclust_ros.teams.assembly import make_robots, refit
from csclust_ros.teams.ordering import check_goals, check_orders
from csclust_ros.topics import NODE_NAME, shared_topic

SURVEY_SECONDS = 0.5
SOLVING_SHARE = 0.2  # of the period, for which a step waits for the leader's table


class RobotNode(Node):
    def __init__(self, context: Context, options: dict[str, Any]) -> None:
        super().__init__(NODE_NAME, context=context)
        settings = declare_settings(self, options)
        self._name = settings.robot_id or self.get_namespace().lstrip("/")
        if not self._name:
            raise InputError("robot_id is required in the root namespace: set it, or a namespace")
        check_id(self._name)
        settings = replace(settings, goal_interface=choose_interface(settings.goal_interface))
        self._space = space = robot_space(settings)
        if isinstance(space, Projection) and space.warning:
            self.get_logger().warning(space.warning)
        self._settings = in_space(settings, space)
        self._first_orders = read_orders(settings.orders)
        if isinstance(space, Geography):
            self._first_orders = in_metres(self._first_orders, space)
        worker = ThreadPoolExecutor(1)
        patience = SOLVING_SHARE * settings.period
        self._wrap = partial(BackgroundProposer, worker=worker, patience=patience)
        self._maps = MapSource(self, settings, worker)
        self._abilities, self._desk = Abilities(self), OrderDesk(self, settings.fleet, space)
        self._poses = make_pose_source(self, settings, space)
        arena = given_arena(settings.arena, space)
        self._charters = Charters(self, self._settings, self._name, arena)
        self._health = Health(self, settings, self._name, self._charters)

        def shared(kind: Any, name: str, profile: Any) -> Any:
            return self.create_publisher(kind, shared_topic(settings.fleet, name), profile)

        self._packets = shared(msg.Packet, "packets", qos.LOSSY)
        self._markers = shared(MarkerArray, "markers", 10)
        topic = shared_topic(settings.fleet, "packets")
        self._inbox = Inbox(self, msg.Packet, topic, qos.LOSSY_FROM_MANY, raw=True)
        self._coalition = self.create_publisher(msg.Coalition, "coalition", qos.LATCHED)
        self._coalitions = self.create_publisher(msg.Coalitions, "coalitions", qos.LATCHED)
        self._members = self.create_publisher(msg.Members, "members", qos.LATCHED)
        if self._space:
            self._centre = self.create_publisher(Float64MultiArray, "coalition_state", qos.LATCHED)

        self._endpoint: Endpoint | None = None
        self._goals: Goals | None = None
        self._goals_on = False
        self._position: np.ndarray | None = None
        self._published: tuple[Decision, bool] | None = None
        self._listed: tuple[int, list[str]] | None = None
        self._now = self._round_ended = self._surveyed_at = seconds(self)
        self._rounds = self._surveys = 0
        self._coalition.publish(msg.Coalition(header=self._header(), robot_id=self._name, id=-1))
        self._check_without_arena()
        self._maps.survey(patient=True)
        self._follow_arena()
        self.create_timer(settings.period, self._step)
        # On the wall clock, so that a robot can still say that simulated time stands still.
        self.create_timer(
            SURVEY_SECONDS, self._survey, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def stop_goals(self) -> None:
        if self._goals:
            self._goals.stop()

    def _check_without_arena(self) -> None:
        """Wrong settings should not wait for the map to be found out."""
        fleet = make_fleet(replace(self._settings, blur=None, min_separation=None), UNIT_SQUARE)
        if not self._settings.arena:
            make_decoder(fleet)
        if self._settings.goals:
            check_goals(fleet)
        check_orders(replace(self._first_orders, tasks=()), fleet, 1)
        self.add_on_set_parameters_callback(partial(_check_goals, fleet))

    def _follow_arena(self) -> None:
        """Boot once there is an arena, and move to a wider one when a map has grown."""
        floor = self._maps.floor
        self._charters.follow(floor.arena if floor else None)
        arena, robot = self._charters.arena, self._endpoint and self._endpoint.robot
        if arena is None or (robot and robot.fleet.arena == arena):
            return
        fleet = make_fleet(self._settings, arena)
        fleet.floor = floor
        self._charters.announce(fleet)
        if robot:
            refit(robot, fleet, self._wrap)
            self.get_logger().info(f"the fleet's arena is now {list(astuple(arena))}")
            return
        if self._settings.arena or self._settings.map_file or self._space:
            check_orders(self._first_orders, fleet, 1)
        self._boot(fleet, NO_ORDERS)
        effective = asdict(fleet.settings) | {"robot_id": self._name}
        shown = (
            f"{name} {'auto' if value is None else value!r}" for name, value in effective.items()
        )
        self.get_logger().info(", ".join(shown))

    def _boot(self, fleet: Fleet, orders: Orders) -> None:
        self._inbox.take()
        (robot,) = make_robots(fleet, [self._name], None, orders=orders, wrap=self._wrap)
        self._endpoint, self._rounds = Endpoint(robot), 0
        self._check_orders(robot)

    def _check_orders(self, robot: Robot) -> str:
        """A map may change after the orders, and those from start-up wait until it holds them."""
        orders = self._first_orders if robot.orders is NO_ORDERS else robot.orders
        try:
            check_orders(orders, robot.fleet, 1)
        except InputError as error:
            return str(error)
        robot.orders = orders
        return ""

    def _step(self) -> None:
        before, self._now = self._now, seconds(self)
        self._follow_arena()
        self._desk.step(self._endpoint.robot if self._endpoint else None)
        if self._endpoint is None:
            return
        if self._now < before and self.get_clock().ros_time_is_active:
            self.get_logger().warning("time jumped back: forgetting the pose, peers and goals")
            self._boot(self._endpoint.robot.fleet, self._endpoint.robot.orders)
            self._poses.reset()
            self.stop_goals()
        robot, self._position = self._endpoint.robot, self._poses.position(self._now)
        point = None if self._position is None else tuple(self._position.tolist())
        self._abilities.update(robot.member)
        if datagram := self._endpoint.step(point, self._inbox.take()):
            self._packets.publish(datagram)
        for line in robot.filter.take_complaints():
            self.get_logger().warning(line)
        if robot.rounds_finished != self._rounds:
            self._health.round_seconds = (self._now - self._round_ended) * bool(self._rounds)
            self._rounds, self._round_ended = robot.rounds_finished, self._now
        decided = robot.decision()
        if self._published != (decided, robot.is_outside):
            self._published = decided, robot.is_outside
            self._publish(robot, decided)
        if self._listed != (listed := (decided.coalition, robot.teammates())):
            self._listed = listed
            self._members.publish(messages.members(self._header(), *listed))
        self._navigate(robot, decided)

    def _publish(self, robot: Robot, decided: Decision) -> None:
        header, columns = self._header(), Decisions.of([robot])
        self._coalitions.publish(messages.coalitions(header, decided))
        self._coalition.publish(next(messages.each_coalition(header, [self._name], columns)))
        if self._space:
            state = self._space.from_plane(columns.centre[columns.coalition >= 0])
            self._centre.publish(Float64MultiArray(data=state.ravel().tolist()))

    def _navigate(self, robot: Robot, decided: Decision) -> None:
        was_on, self._goals_on = self._goals_on, self.get_parameter("goals").value
        if self._goals_on != was_on:
            self.stop_goals()
        robot.member.drives = self._goals_on and not self._maps.awaited
        if self._goals_on:
            self._goals = self._goals or Goals(self, self._settings)
            self._goals.step(self._header(), self._now, robot, decided)

    def _survey(self) -> None:
        self._poses.survey()
        self._abilities.survey()
        self._maps.survey(patient=self._endpoint is None)
        self._follow_arena()
        if self._endpoint:
            self._endpoint.robot.fleet.floor = self._maps.floor
            self._show(self._endpoint.robot)
        self._surveys += 1
        if self._surveys % 2 == 0:
            age = seconds(self) - self._poses.heard_at
            extra = {
                "unavailable": self._abilities.absence,
                "pose_age": "" if self._position is None else f"{age:.1f}",
                "namespace": self.get_namespace().rstrip("/"),
                "pose_settings": json.dumps(self._poses.described()),
            }
            self._health.report(self._header(), self._endpoint, self._warnings(), extra)

    def _show(self, robot: Robot) -> None:
        if robot.position and self._markers.get_subscription_count():
            shown = np.array([robot.position if self._settings.exact_markers else robot.blurred])
            decided, arena = Decisions.of([robot]), robot.fleet.arena
            self._markers.publish(
                messages.markers(self._header(), self._name, shown, decided, arena)
            )

    def _warnings(self) -> list[str]:
        before, self._surveyed_at = self._surveyed_at, seconds(self)
        if before == self._surveyed_at:
            return ["use_sim_time is set, but /clock is silent or paused"]
        maps = self._maps
        if self._endpoint is None:
            return [f"no arena is set: {maps.problem or maps.absence or 'map_topic is none'}"]
        if self._position is None:
            return [self._poses.problem]
        warnings = [maps.problem, self._desk.problem, self._check_orders(self._endpoint.robot)]
        if self._goals and self._goals_on and maps.awaited:
            warnings.append(f"no goal: {maps.awaited}")
        elif self._goals and self._goals_on:
            blind = (
                f"goals may lie in obstacles: {maps.absence}; on open floor set map_topic to none"
            )
            warnings += [self._goals.problem, maps.absence and blind]
        return list(filter(None, warnings))

    def _header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self._settings.frame)


def _check_goals(fleet: Fleet, parameters: list[Parameter]) -> SetParametersResult:
    try:
        if any(parameter.name == "goals" and parameter.value for parameter in parameters):
            check_goals(fleet)
    except InputError as error:
        return SetParametersResult(successful=False, reason=str(error))
    return SetParametersResult(successful=True)
