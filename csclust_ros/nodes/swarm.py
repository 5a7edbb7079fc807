"""Many robots as real nodes in one process: a node and publishers each, and one shared receiver."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.context import Context
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.serialization import serialize_message
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

import csclust_ros.msg as msg
from csclust_ros.files.bag_writer import BagWriter
from csclust_ros.files.grids import GRID_TYPE
from csclust_ros.files.results import coalition_lines, headline
from csclust_ros.files.spaces import Space
from csclust_ros.files.task_list import sites_of
from csclust_ros.nodes import messages, qos
from csclust_ros.nodes.order_desk import OrderDesk
from csclust_ros.nodes.runtime import NO_EVENTS, Inbox, executor_for, seconds
from csclust_ros.protocol.orders import newest
from csclust_ros.protocol.robot import Robot, State
from csclust_ros.simulation.host import SLICES
from csclust_ros.simulation.playback import RoundResult
from csclust_ros.teams.floor import Floor
from csclust_ros.topics import DIAGNOSTICS, DIAGNOSTICS_TYPE, NODE_NAME, namespaces, shared_topic

# Recorders and other robots must find the publishers before they speak. If the first announcements
# are missed, Fast DDS repeats them 3 s later.
DISCOVERY_SECONDS = 4.0
RECORDED = (
    ("orders", "Orders", "reliable"),
    ("orders_taken", "Orders", "latched"),
    ("receipts", "Receipt", "reliable"),
    ("gold/result", "GoldResult", "latched"),
)


class LightNode(Node):
    """A node with no endpoints but those asked for: DDS costs grow with their number."""

    def __init__(self, name: str, namespace: str, context: Context) -> None:
        super().__init__(
            name,
            namespace=namespace,
            context=context,
            use_global_arguments=False,  # a remapped namespace would put them all in one
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )

    def create_publisher(self, msg_type: Any, topic: str, *args: Any, **kwargs: Any) -> Any:
        if topic == "/parameter_events":  # rclpy has no switch for it
            return SimpleNamespace(publish=lambda _event: None)
        return super().create_publisher(msg_type, topic, *args, event_callbacks=NO_EVENTS, **kwargs)


class Swarm:
    """The host's transport, and the outlet for each round's decisions."""

    def __init__(
        self,
        context: Context,
        robots: Sequence[Robot],
        space: Space,
        markers: bool,
        bag: BagWriter | None,
    ) -> None:
        began = time.monotonic()
        fleet, names = robots[0].fleet, [robot.name for robot in robots]
        self._fleet, self._robots, self._names, self._bag = fleet, robots, names, bag
        # This node takes the ROS arguments: its namespace, remappings and clock serve for all.
        self._radio = radio = Node(
            f"{NODE_NAME}_radio", context=context, start_parameter_services=False
        )
        self._executor, name = executor_for(radio), fleet.settings.fleet
        self._inbox = Inbox(
            radio, msg.Packet, shared_topic(name, "packets"), qos.LOSSY_FROM_MANY, True
        )
        self._desk = OrderDesk(radio, name, space)
        self._watched = [  # for the bag alone
            (Inbox(radio, getattr(msg, kind), shared_topic(name, topic), profile, True), kind, how)
            for topic, kind, how in (RECORDED if bag else ())
            for profile in [qos.deep(qos.BY_NAME[how], qos.MAX_QUEUE)]
        ]
        self._diagnostics = radio.create_publisher(DiagnosticArray, DIAGNOSTICS, 10)
        self._charters = radio.create_publisher(
            msg.Charter, shared_topic(name, "charters"), qos.LATCHED
        )
        self._markers = markers and radio.create_publisher(
            MarkerArray, shared_topic(name, "markers"), 1
        )
        self._namespaces = [radio.get_namespace().rstrip("/") + own for own in namespaces(names)]
        nodes = [LightNode(NODE_NAME, namespace, context) for namespace in self._namespaces]
        self._nodes = nodes
        self._packets = [
            n.create_publisher(msg.Packet, self._inbox.topic, qos.LOSSY) for n in nodes
        ]
        self._coalitions = [
            n.create_publisher(msg.Coalition, "coalition", qos.LATCHED) for n in nodes
        ]

        described = messages.charter(radio.get_fully_qualified_name(), fleet)
        self._charters.publish(described)
        self._record(self._charters.topic_name, "csclust_ros/msg/Charter", "latched", described)
        if isinstance(fleet.floor, Floor):  # for csclust watch, and under a name that Nav2 ignores
            grid = messages.occupancy_grid(self._header(), fleet.floor.map)
            self._map = radio.create_publisher(type(grid), shared_topic(name, "map"), qos.LATCHED)
            self._map.publish(grid)
            self._record(self._map.topic_name, GRID_TYPE, "latched", grid)
        self._members: dict[int, tuple[Any, tuple[int, list[str]]]] = {}  # and what each last said
        self._last: RoundResult | None = None
        self._present: set[int] = set()
        self._reported_at = self._slice_end = 0.0
        time.sleep(max(0, began + DISCOVERY_SECONDS - 1 - time.monotonic()))
        self._inbox.take()  # a long backlog would look like a flood
        time.sleep(1)

    def exchange(self, senders: Sequence[int], datagrams: Sequence[bytes]) -> list[bytes]:
        for sender, datagram in zip(senders, datagrams, strict=True):
            self._packets[sender].publish(datagram)
        self._wait_for_slice()
        # One robot takes the orders, and the others learn them over their links.
        self._desk.step(next((r for r in self._robots if r.state is not State.OFF), None))
        received = self._inbox.take()
        for datagram in received if self._bag else ():
            self._record(self._inbox.topic, "csclust_ros/msg/Packet", "best_effort", datagram)
        return received

    def publish(self, result: RoundResult) -> None:
        header, rows = self._header(), result.frame.rows.tolist()
        names = [self._names[row] for row in rows]
        decisions = messages.each_coalition(header, names, result.decisions)
        for row, position, decision in zip(rows, result.frame.points, decisions, strict=True):
            if self._bag:  # true positions go into the bag alone, never onto the network
                topic = f"{self._namespaces[row]}/pose"
                pose = messages.pose_stamped(header, position)
                self._record(topic, "geometry_msgs/msg/PoseStamped", "reliable", pose, header)
            self._announce(row, decision, header)
            self._list_members(row, decision.id, header)
        for row in self._present.difference(rows):
            self._announce(
                row, msg.Coalition(header=header, robot_id=self._names[row], id=-1), header
            )
            self._list_members(row, -1, header)
        self._last, self._present = result, set(rows)

    def _announce(self, row: int, decision: msg.Coalition, header: Header) -> None:
        self._coalitions[row].publish(decision)
        topic = f"{self._namespaces[row]}/coalition"
        self._record(topic, "csclust_ros/msg/Coalition", "latched", decision, header)

    def _list_members(self, row: int, coalition: int, header: Header) -> None:
        """A fleet that shares no names is spared these publishers."""
        listed = coalition, self._robots[row].teammates()
        publisher, before = self._members.get(row, (None, None))
        if listed != before and (publisher or listed[1]):
            publisher = publisher or self._nodes[row].create_publisher(
                msg.Members, "members", qos.LATCHED
            )
            publisher.publish(messages.members(header, *listed))
            self._members[row] = publisher, listed

    def _record(
        self, topic: str, kind: str, profile: str, message: Any, header: Header | None = None
    ) -> None:
        if self._bag:
            stamp = (header or self._header()).stamp
            data = message if isinstance(message, bytes) else serialize_message(message)
            self._bag.write(topic, kind, profile, stamp.sec * 10**9 + stamp.nanosec, data)

    def _wait_for_slice(self) -> None:
        # A host that falls behind lets its robots' timers slip, and never bursts to catch up.
        length = self._fleet.settings.period / SLICES
        self._slice_end = max(self._slice_end + length, seconds(self._radio))
        while 0 < (left := self._slice_end - seconds(self._radio)) <= 2 * length:
            if self._radio.get_clock().ros_time_is_active:
                self._executor.spin_once(timeout_sec=0.1)
            else:
                time.sleep(left)
            self._report()
        self._slice_end = min(self._slice_end, seconds(self._radio))  # time may have jumped back
        self._report()

    def _report(self) -> None:
        if self._bag:
            for inbox, kind, profile in self._watched:
                for data in inbox.take():
                    self._record(inbox.topic, f"csclust_ros/msg/{kind}", profile, data)
            self._bag.flush()
        if time.monotonic() < self._reported_at + 1:
            return
        self._reported_at, last, header = time.monotonic(), self._last, self._header()
        name, arena = self._radio.get_fully_qualified_name(), self._fleet.arena
        if self._bag or self._diagnostics.get_subscription_count():
            values = {"fleet": self._fleet.settings.fleet, "hosted": len(self._names)}
            values["table"] = "\n".join(coalition_lines(last)) if last else ""
            problems = [*filter(None, [self._desk.problem]), *(last.shortfalls if last else ())]
            values["problems"] = json.dumps(problems)
            level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
            summary = headline(last) if last else "in its first round"
            values["tasks"] = json.dumps(sites_of(newest(robot.orders for robot in self._robots)))
            report = messages.diagnostics(header, name, level, summary, values)
            self._diagnostics.publish(report)
            self._record(DIAGNOSTICS, DIAGNOSTICS_TYPE, "reliable", report)
        if self._markers and last:
            shown = (
                last.frame.points if self._fleet.settings.exact_markers else last.decisions.blurred
            )
            self._markers.publish(messages.markers(header, name, shown, last.decisions, arena))

    def _header(self) -> Header:
        stamp = self._radio.get_clock().now().to_msg()
        return Header(stamp=stamp, frame_id=self._fleet.settings.frame)
