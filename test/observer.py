import time
from array import array
from collections import defaultdict
from functools import partial

import rclpy
from csclust_ros.msg import Coalition
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from csclust_ros.nodes.qos import LATCHED


class Observer:
    """An ordinary rclpy node beside the processes under test."""

    def __init__(self):
        self.context = rclpy.Context()
        rclpy.init(context=self.context, signal_handler_options=rclpy.SignalHandlerOptions.NO)
        self.node = rclpy.create_node("observer", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._latched = {}

    def close(self):
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.try_shutdown()

    def collect(self, kind, topic, qos, **options):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos, **options)
        return messages

    def diagnostics(self):
        """A function that gives every status heard so far."""
        heard = self.collect(DiagnosticArray, "/diagnostics", 100)
        return lambda: [status for message in heard for status in message.status]

    def summaries(self):
        """A dict that always holds each node's latest diagnostic message."""
        latest = defaultdict(str)

        def keep(array):
            latest.update((status.hardware_id, status.message) for status in array.status)

        self.node.create_subscription(DiagnosticArray, "/diagnostics", keep, 100)
        return latest

    def grid(self, topic, cells, resolution, origin=(0, 0)):
        """Publishes a latched map."""
        if topic not in self._latched:
            self._latched[topic] = self.node.create_publisher(OccupancyGrid, topic, LATCHED)
        grid = OccupancyGrid(data=array("b", cells.astype("int8").tobytes()))
        grid.header.frame_id, grid.header.stamp = "map", self.node.get_clock().now().to_msg()
        (grid.info.height, grid.info.width), grid.info.resolution = cells.shape, resolution
        grid.info.origin.position.x, grid.info.origin.position.y = map(float, origin)
        self._latched[topic].publish(grid)

    def pose(self, name, x, y, frame="map"):
        """Publishes one latched amcl_pose, as AMCL at rest has."""
        if name not in self._latched:
            topic = f"/{name}/amcl_pose"
            self._latched[name] = self.node.create_publisher(
                PoseWithCovarianceStamped, topic, LATCHED
            )
        message = PoseWithCovarianceStamped()
        message.header.frame_id, position = frame, message.pose.pose.position
        position.x, position.y = float(x), float(y)
        self._latched[name].publish(message)

    def coalitions(self, *names, within=""):
        """A dict that always holds each robot's latest Coalition."""
        latest = {name: Coalition(id=-2, status=255) for name in names}
        for name in names:
            keep = partial(latest.__setitem__, name)
            self.node.create_subscription(
                Coalition, f"{within}/{name}/coalition", lambda m, keep=keep: keep(m), LATCHED
            )
        return latest

    def until_grouped(self, latest, *groups, seconds=40):
        """Until all are agreed, with one id for each group of names."""

        def grouped():
            ids = [{latest[name].id for name in group} for group in groups]
            agreed = all(
                latest[name].status == Coalition.AGREED for group in groups for name in group
            )
            return agreed and len(set.union(*ids)) == sum(map(len, ids)) == len(groups)

        self.until(grouped, seconds)

    def set_parameters(self, name, *pairs):
        """Whether each was accepted. DDS can lose a new client's first reply, so it asks again."""
        client = self.node.create_client(SetParameters, f"/{name}/csclust/set_parameters")
        self.until(client.service_is_ready)
        parameters = [Parameter(key, value=value).to_parameter_msg() for key, value in pairs]
        for _ in range(10):
            reply = client.call_async(SetParameters.Request(parameters=parameters))
            self.executor.spin_until_future_complete(reply, timeout_sec=2)
            if reply.done():
                return [result.successful for result in reply.result().results]
        raise AssertionError(f"{name} does not answer")

    def until(self, condition, seconds=40):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"still false after {seconds} s"
            self.executor.spin_once(timeout_sec=0.05)

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + 5)
