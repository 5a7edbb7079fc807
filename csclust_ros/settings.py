"""Every setting, once: for validation, options, ROS parameters, config/ and the reference."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any

from csclust_ros.errors import InputError

MAX_CLUSTERS = 64
MAX_ROBOTS = 1_000_000
MAX_COORDINATE = 1e15
PAPER_CLUSTERS = 10
PARAMETERS_FORMAT = 2
NO_TOPIC = "none"
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")  # has no place in a name
ROS_NAME = r"[A-Za-z](_?[A-Za-z0-9])*"


@dataclass(frozen=True, slots=True)
class Spec:
    default: Any  # None is written "auto"
    kind: type
    doc: str
    unit: str = ""
    least: float = 0
    most: float = math.inf
    choices: tuple[str, ...] = ()
    live: bool = False  # whether it may change while the node runs

    @property
    def description(self) -> str:
        return f"[{self.unit}] {self.doc}" if self.unit else self.doc

    def checked(self, name: str, value: Any) -> Any:
        """`value` as this spec's type. Anything may come as text, and floats as integers."""
        if self.default is None and (value is None or value == "auto"):
            return None
        parsed, wanted = self._parse(value)
        if parsed is None:
            alternative = ", or auto" if self.default is None else ""
            raise InputError(f"{name} = {value}, but it must be {wanted}{alternative}")
        return parsed

    def _parse(self, value: Any) -> tuple[Any, str]:
        text = str(value)
        if self.kind is bool:
            return {"true": True, "false": False}.get(text.lower()), "true or false"
        if self.choices:
            return (text if text in self.choices else None), " or ".join(self.choices)
        if self.kind is str:
            return (text if type(value) in (str, int) else None), "text"
        if self.kind is list:
            items = [value] if isinstance(value, str) else value
            sound = isinstance(items, Collection) and all(isinstance(item, str) for item in items)
            return (words(" ".join(items)) if sound else None), "words with spaces between"
        if self.kind is tuple:
            parts = re.findall(r"[^\s,\[\]]+", text) if isinstance(value, str) else value
            numbers = [_number(float, part) for part in parts] if hasattr(parts, "__iter__") else []
            sound = len(numbers) == 4 and all(map(math.isfinite, numbers))
            return (tuple(numbers) if sound else None), "four finite numbers"
        number = _number(self.kind, text)
        wanted = "a whole number" if self.kind is int else "a number"
        wanted += f" from {self.least}" + (f" to {self.most}" if self.most < math.inf else " up")
        return (
            number if self.least <= number <= self.most and number != math.inf else None
        ), wanted


def words(text: str) -> tuple[str, ...]:
    """People also list them with commas or semicolons, and launch arguments in brackets."""
    return tuple(re.findall(r"[^\s,;\[\]]+", text))


def _number(kind: type, value: Any) -> Any:
    try:
        return kind(str(value))
    except ValueError:
        return math.nan


def setting(default: Any, kind: type, doc: str, **limits: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(default, kind, doc, **limits)})


@dataclass(frozen=True)
class Checked:
    """A dataclass whose fields are each a `setting`."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.checked(name, getattr(self, name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {entry.name: entry.metadata["spec"] for entry in fields(cls)}


@dataclass(frozen=True, kw_only=True)
class Settings(Checked):
    """What hosted and stand-alone robots have in common. None means auto."""

    arena: tuple[float, float, float, float] | None = setting(
        None,
        tuple,
        "XMIN YMIN XMAX YMAX of the area that the fleet shares; "
        "auto takes it from the map, or in the commands from the positions and tasks.",
        unit="m",
    )
    clusters: int | None = setting(
        None, int, "Coalitions to form; auto finds the number.", least=1, most=MAX_CLUSTERS
    )
    min_separation: float | None = setting(
        None,
        float,
        "With clusters auto, closer groups form one coalition; "
        "auto is a tenth of the fleet's extent, and at least six blurs.",
        unit="m",
    )
    blur: float | None = setting(
        None,
        float,
        "Mean random offset that hides a robot's position; "
        "auto is 2 percent of the arena's longer side but at most 0.5, and 0 switches it off.",
        unit="m",
    )
    agreement: bool = setting(
        True, bool, "Spread one table; when off, every robot keeps its own decoder's answer."
    )
    roster: bool = setting(
        True, bool, "Share the blurred points where links last; when off, the sketch alone decides."
    )
    preset: str = setting(
        "default",
        str,
        "paper is the published method, for 3 or 10 clusters. It has no blur.",
        choices=("default", "paper"),
    )
    steps: int | None = setting(
        None,
        int,
        "Estimates that a robot sends in a round; auto follows its links, or the paper's number.",
        least=1,
        most=1000,
    )
    orders: str = setting("", str, "A YAML file of orders to start with: sizes, needs and tasks.")
    map_file: str = setting(
        "", str, "A Nav2 map's YAML file. A robot uses it instead of the map topic."
    )
    keepout_file: str = setting(
        "", str, "A Nav2 keepout mask's YAML file. A robot uses it instead of the mask's topic."
    )
    robot_radius: float = setting(
        0.3, float, "Paths and goals stay this far from obstacles.", unit="m", most=100
    )
    goal_spacing: float = setting(
        1.0,
        float,
        "Least distance between two goals; the same on all robots.",
        unit="m",
        least=0.05,
    )
    projection: str = setting(
        "", str, "A file from csclust project, which maps states of many dimensions to two."
    )
    sketch_size: int | None = setting(
        None,
        int,
        "Numbers in a measurement (even); auto follows clusters and min_separation.",
        least=16,
        most=1024,
    )
    decoder: str = setting(
        "onnx", str, "onnx or torchscript for the shipped model, a .onnx or .pt file, or l1."
    )
    period: float = setting(
        0.1, float, "Time between a robot's steps.", unit="s", least=0.001, most=60
    )
    exact_markers: bool = setting(
        False, bool, "RViz markers show true positions to any subscriber, instead of blurred ones."
    )
    fleet: str = setting("", str, "A name that keeps this fleet apart from others on the network.")
    frame: str = setting("map", str, "The frame that all robots share.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sketch_size and self.sketch_size % 2:
            raise InputError(f"sketch_size = {self.sketch_size}, but it must be even")
        if self.fleet and not re.fullmatch(ROS_NAME, self.fleet):
            raise InputError(
                f"fleet = {self.fleet}, but it must be a letter, "
                "then letters, digits and single underscores"
            )

    @property
    def has_places(self) -> bool:
        """Whether the fleet's plane is that of the robots' maps and navigators."""
        return not self.projection


@dataclass(frozen=True, kw_only=True)
class RobotSettings(Settings):
    """With those of the stand-alone robot node."""

    robot_id: str = setting("", str, "Unique in the fleet; empty takes it from the namespace.")
    skills: tuple[str, ...] = setting(
        "", list, "Words with spaces between, which orders can ask for.", live=True
    )
    available: bool = setting(
        True,
        bool,
        "When off, the robot is in no team and gets no goal, but still relays.",
        live=True,
    )
    pose_source: str = setting(
        "topic",
        str,
        "topic, tf, or gps for a NavSatFix on pose_topic, with arena in degrees.",
        choices=("topic", "tf", "gps"),
    )
    pose_topic: str = setting(
        "auto",
        str,
        "Of type PoseWithCovarianceStamped, PoseStamped or Odometry. Of several, the first with a "
        "publisher counts; auto is amcl_pose and pose, or for gps fix and gps/fix.",
    )
    state_topic: str = setting(
        "",
        str,
        "A Float64MultiArray with the projection's columns; empty takes the pose's x, y, z.",
    )
    pose_qos: str = setting(
        "auto",
        str,
        "latched, reliable or best_effort; auto matches each publisher.",
        choices=("auto", "latched", "reliable", "best_effort"),
    )
    base_frame: str = setting("base_link", str, "The robot's frame, with pose_source tf.")
    pose_timeout: float = setting(
        0.0,
        float,
        "A pose expires after this long; 0 is never, as AMCL is silent at rest.",
        unit="s",
    )
    map_topic: str = setting(
        "auto", str, "auto is map in the robot's namespace, or else /map; none is for open floor."
    )
    keepout_topic: str = setting(
        "auto", str, "Of Nav2's keepout mask; auto looks for keepout_filter_mask in the same way."
    )
    goals: bool = setting(
        False,
        bool,
        "Send goals that take each team to its task, or gather it round its centre.",
        live=True,
    )
    goal_interface: str = setting(
        "auto",
        str,
        "action (navigate_to_pose) or topic (goal_pose); auto is action if nav2_msgs is installed.",
        choices=("auto", "action", "topic"),
    )
    goal_deadband: float = setting(
        0.6,
        float,
        "A robot this near its goal has arrived. It gives the goal up if it is then moved away.",
        unit="m",
    )
    goal_interval: float = setting(
        5.0, float, "Least time between goals, unless there are new orders.", unit="s", least=0.1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pose_source == "gps" and (self.projection or self.map_file):
            raise InputError("pose_source = gps cannot be used with a projection or a map_file")

    @property
    def has_places(self) -> bool:
        return super().has_places and self.pose_source != "gps"


def from_format_1(values: dict[str, Any]) -> dict[str, Any]:
    """Stored settings as today's. Every round is now a full one, whatever they said of that."""
    return {name: value for name, value in values.items() if name != "full_round_every"}


def check_parameters(
    values: dict[str, Any], source: str, kind: type[Checked] = RobotSettings
) -> dict[str, Any]:
    """The settings of this kind among `values`, which may also hold a robot's, and the format."""
    values, names, robots = dict(values), kind.specs(), RobotSettings.specs()
    version = values.pop("format", None)
    if version not in (None, 1, PARAMETERS_FORMAT):
        raise InputError(
            f"{source}: format = {version}, but this release reads 1 and {PARAMETERS_FORMAT}"
        )
    if version != PARAMETERS_FORMAT:
        values = from_format_1(values)
    for name in values:
        declared_by_rclpy = name in ("use_sim_time", "start_type_description_service")
        if not (
            name in names | robots or declared_by_rclpy or str(name).startswith("qos_overrides.")
        ):
            raise InputError(f"{source}: {name} is not a setting; they are {', '.join(names)}")
    return {name: value for name, value in values.items() if name in names}
