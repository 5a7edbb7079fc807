"""The stand-alone robot node. It only translates between topics and the core."""

from __future__ import annotations

from dataclasses import asdict, replace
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
from csclust_ros.files.projection import Projection, read_projection
from csclust_ros.files.spaces import given_arena, in_space
from csclust_ros.nodes import messages, qos
from csclust_ros.nodes.goals import Goals
from csclust_ros.nodes.health import Health
from csclust_ros.nodes.maps import MapSource
from csclust_ros.nodes.navigators import choose_interface
from csclust_ros.nodes.parameters import declare_settings
from csclust_ros.nodes.poses import make_pose_source
from csclust_ros.nodes.runtime import Inbox, seconds
from csclust_ros.protocol.answer import Decision
from csclust_ros.protocol.arena import UNIT_SQUARE
from csclust_ros.protocol.endpoint import Endpoint
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.packet import check_id
from csclust_ros.protocol.robot import Robot
from csclust_ros.settings import RobotSettings
from csclust_ros.simulation.decisions import Decisions
from csclust_ros.teams.assembly import make_robots
from csclust_ros.topics import NODE_NAME, shared_topic

SURVEY_SECONDS = 0.5
NO_GOALS = "goals cannot be used with a projection: its centres are not places on the map"


class RobotNode(Node):
    def __init__(self, context: Context, options: dict[str, Any]) -> None:
        super().__init__(NODE_NAME, context=context)
        settings = declare_settings(self, options)
        self._name = settings.robot_id or self.get_namespace().lstrip("/")
        if not self._name:
            raise InputError("robot_id is required in the root namespace: set it, or a namespace")
        check_id(self._name)
        self._projection = self._load_projection(settings)
        settings = replace(settings, goal_interface=choose_interface(settings.goal_interface))
        self._settings = in_space(settings, self._projection)
        self._maps = MapSource(self, settings)
        self._poses = make_pose_source(self, settings, self._projection)
        self._health = Health(self, settings, self._name)

        def shared(kind: Any, name: str, profile: Any) -> Any:
            return self.create_publisher(kind, shared_topic(settings.fleet, name), profile)

        self._packets = shared(msg.Packet, "packets", qos.LOSSY)
        self._charters = shared(msg.Charter, "charters", qos.LATCHED)
        self._markers = shared(MarkerArray, "markers", 10)
        topic = shared_topic(settings.fleet, "packets")
        self._inbox = Inbox(self, msg.Packet, topic, qos.LOSSY_FROM_MANY, raw=True)
        self._coalition = self.create_publisher(msg.Coalition, "coalition", qos.LATCHED)
        self._coalitions = self.create_publisher(msg.Coalitions, "coalitions", qos.LATCHED)
        if self._projection:
            self._centre = self.create_publisher(Float64MultiArray, "coalition_state", qos.LATCHED)

        self._endpoint: Endpoint | None = None
        self._goals: Goals | None = None
        self._goals_on = False
        self._position: np.ndarray | None = None
        self._published: tuple[Decision, bool] | None = None
        self._now = self._round_ended = self._surveyed_at = seconds(self)
        self._rounds = self._surveys = 0
        self._coalition.publish(msg.Coalition(header=self._header(), robot_id=self._name, id=-1))
        self._find_arena()
        if self._endpoint is None:  # a wrong decoder should not wait for the map to be found out
            unscaled = replace(settings, blur=None, min_separation=None)
            make_decoder(make_fleet(unscaled, UNIT_SQUARE))
        self.create_timer(settings.period, self._step)
        # On the wall clock, so that a robot can still say that simulated time stands still.
        self.create_timer(
            SURVEY_SECONDS, self._survey, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def stop_goals(self) -> None:
        if self._goals:
            self._goals.stop(self._header())

    def _load_projection(self, settings: RobotSettings) -> Projection | None:
        if not settings.projection:
            return None
        if settings.goals:
            raise InputError(NO_GOALS)
        self.add_on_set_parameters_callback(_refuse_goals)
        projection = read_projection(settings.projection)
        if projection.warning:
            self.get_logger().warning(projection.warning)
        return projection

    def _find_arena(self) -> None:
        if (arena := given_arena(self._settings.arena, self._projection)) is None:
            if (floor_map := self._maps.latest()) is None:
                return
            arena = floor_map.arena
        fleet = make_fleet(self._settings, arena)
        self._boot(fleet)
        self._charters.publish(messages.charter(self._name, fleet))
        effective = asdict(fleet.settings) | {"robot_id": self._name}
        shown = (
            f"{name} {'auto' if value is None else value!r}" for name, value in effective.items()
        )
        self.get_logger().info(", ".join(shown))

    def _boot(self, fleet: Fleet) -> None:
        self._inbox.take()
        (robot,) = make_robots(fleet, [self._name], seed=None)
        self._endpoint, self._rounds = Endpoint(robot), 0

    def _step(self) -> None:
        before, self._now = self._now, seconds(self)
        if self._endpoint is None:
            return
        if self._now < before and self.get_clock().ros_time_is_active:
            self.get_logger().warning("time jumped back: forgetting the pose, peers and goals")
            self._boot(self._endpoint.robot.fleet)
            self._poses.reset()
            self.stop_goals()
        robot, self._position = self._endpoint.robot, self._poses.position(self._now)
        point = None if self._position is None else tuple(self._position.tolist())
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
        self._navigate(robot, decided)

    def _publish(self, robot: Robot, decided: Decision) -> None:
        header, columns = self._header(), Decisions.of([robot])
        self._coalitions.publish(messages.coalitions(header, decided))
        self._coalition.publish(next(messages.each_coalition(header, [self._name], columns)))
        if self._projection:
            state = self._projection.from_plane(columns.centre[columns.coalition >= 0])
            self._centre.publish(Float64MultiArray(data=state.ravel().tolist()))

    def _navigate(self, robot: Robot, decided: Decision) -> None:
        was_on, self._goals_on = self._goals_on, self.get_parameter("goals").value
        if self._goals_on != was_on:
            self.stop_goals()
        if self._goals_on:
            if self._goals is None:
                self._goals = Goals(self, self._settings, robot.fleet, self._name, self._maps)
            self._goals.step(self._header(), self._now, self._position, decided)

    def _survey(self) -> None:
        self._poses.survey()
        if self._endpoint is None:
            self._find_arena()
        elif self._endpoint.robot.position and self._markers.get_subscription_count():
            robot = self._endpoint.robot
            shown = np.array([robot.position if self._settings.exact_markers else robot.blurred])
            decided, arena = Decisions.of([robot]), robot.fleet.arena
            self._markers.publish(
                messages.markers(self._header(), self._name, shown, decided, arena)
            )
        self._surveys += 1
        if self._surveys % 2 == 0:
            goals = self._goals
            claims = {"claim_packets": goals.packets, "claim_bytes": goals.bytes} if goals else {}
            self._health.report(self._header(), self._endpoint, self._warnings(), claims)

    def _warnings(self) -> list[str]:
        before, self._surveyed_at = self._surveyed_at, seconds(self)
        if before == self._surveyed_at:
            return ["use_sim_time is set, but /clock is silent or paused"]
        if self._endpoint is None:
            return [f"no arena is set: {self._maps.problem}"]
        if self._position is None:
            return [self._poses.problem]
        held_back = self._goals.problem if self._goals and self._goals_on else ""
        return [f"no goal: {held_back}"] if held_back else []

    def _header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self._settings.frame)


def _refuse_goals(parameters: list[Parameter]) -> SetParametersResult:
    asked = any(parameter.name == "goals" and parameter.value for parameter in parameters)
    return SetParametersResult(successful=not asked, reason=NO_GOALS if asked else "")
