"""Each launch file's arguments, and the processes that their values call for."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass, field
from datetime import datetime
from pathlib import Path

from csclust_ros.cli.options import add_demo_options, add_log_options, add_swarm_options
from csclust_ros.cli.parser import Parser
from csclust_ros.errors import InputError
from csclust_ros.files.documents import read_yaml
from csclust_ros.files.orders import read_orders
from csclust_ros.files.parameters import parameter_sections, read_parameters
from csclust_ros.files.positions import log_options, read_positions
from csclust_ros.files.setting_up import fitted_arena
from csclust_ros.gold.settings import (
    AGGREGATOR_NODE,
    CLIENT_NODE,
    GoldSettings,
    check_gold_parameters,
    listed,
)
from csclust_ros.settings import NO_TOPIC, RobotSettings, Spec
from csclust_ros.share import share_path
from csclust_ros.simulation.playback import Recording
from csclust_ros.topics import (
    DEMO_DOMAIN_ID,
    DEMO_NAME,
    GOLD_AGGREGATOR_NAME,
    GOLD_CLIENT_NAME,
    NODE_NAME,
    namespaces,
    shared_topic,
)

CYCLONE_PROCESSES = 10
CYCLONE_NOTE = (
    "This starts {} processes, but on localhost Cyclone DDS may allow only ten in all. "
    "If they find no free participant index, use swarm.launch.py, or set CYCLONEDDS_URI to "
    "'<Discovery><MaxAutoParticipantIndex>40</MaxAutoParticipantIndex></Discovery>'."
)
MAX_PROCESS_ROBOTS = 24  # localhost discovery finds at most 32 processes, the user's tools included

REMAP_TF = ("true", "Read tf in the robot's namespace, as Nav2 does; false for one shared /tf.")

Values = Mapping[str, str]
Arguments = dict[str, tuple[str, str]]  # name -> default, description


@dataclass(frozen=True, slots=True)
class Process:
    words: list[str]
    namespace: str
    ros_args: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    package: str = "csclust_ros"
    executable: str = "csclust"


@dataclass(frozen=True, slots=True)
class Plan:
    name: str
    arguments: Arguments
    processes: Callable[[Values], list[Process]]

    def start(self, given: Values) -> tuple[list[Process], list[str]]:
        """The processes, and what the user should know before they start."""
        values, notes = dict(given), []
        if (path := values.get("params_file")) and _is_for_other_nodes(Path(path)):
            values["params_file"] = self.arguments["params_file"][0]
            notes.append(f"csclust leaves {path} alone, since it has only other nodes' settings.")
        if values["record"].lower() in ("true", "false"):  # a bringup file's own switch
            dated = f"csclust_{datetime.now():%Y-%m-%d_%H-%M-%S-%f}"
            values["record"] = dated * _is_true(values, "record")
            notes += [f"csclust records to {dated}."] * bool(values["record"])
        if is_fleet_demo := {"domain_id", "fleet"} <= values.keys():
            values["namespace"] = f"{values['namespace']}/{DEMO_NAME}".removeprefix("/")
            values["fleet"] = values["fleet"] or DEMO_NAME
            notes.append(
                f"To talk to this demo, set ROS_DOMAIN_ID={values['domain_id']} and give "
                f"csclust order --fleet {values['fleet']}. Its robots are in {values['namespace']}."
            )
        processes = self.processes(values)
        is_cyclone = os.environ.get("RMW_IMPLEMENTATION") == "rmw_cyclonedds_cpp"
        if is_cyclone and is_fleet_demo and len(processes) >= CYCLONE_PROCESSES:
            notes.append(CYCLONE_NOTE.format(len(processes)))
        return processes, notes


def robot() -> Plan:
    actions = Parser().add_settings(RobotSettings)

    def processes(values: Values) -> list[Process]:
        words = ["robot", *_words(actions, values)]
        node = Process(words, values["namespace"], _ros_args(values, with_file=True) + _tf(values))
        return [node, *_recorder(values, {})]

    return Plan("robot", _arguments(actions) | {"remap_tf": REMAP_TF}, processes)


def fleet(default_parameters: str = "") -> Plan:
    log_actions = add_log_options(log_parser := Parser())
    fixed = ("robot_id", "goal_interface")
    actions = [a for a in Parser().add_settings(RobotSettings) if a.dest not in fixed]

    def processes(values: Values) -> list[Process]:
        log_words = _words(log_actions, values)
        log = log_options(log_parser.parse_args(log_words))
        recording = read_positions(Path(values["positions"]), log).for_rounds(1)
        if len(recording.names) > MAX_PROCESS_ROBOTS:
            raise InputError(
                f"{len(recording.names)} robots, but at most {MAX_PROCESS_ROBOTS} run as "
                "processes of their own: use swarm.launch.py"
            )
        settings, words = _settings(values), ["robot", *_words(actions, values)]
        words.append("--goal-interface=topic")  # which is all that csclust drive follows
        if settings.map_topic == "auto":  # a map on /map would be of some other place
            words.append(f"--map-topic={NO_TOPIC}")
        if not (settings.arena or settings.map_file or settings.projection):
            tight = fitted_arena(recording.points, read_orders(settings.orders).sites.values())
            margins = [0.1 * tight.side * sign for sign in (-1, -1, 1, 1)]
            words += [
                "--arena",
                *(repr(sum(pair)) for pair in zip(astuple(tight), margins, strict=True)),
            ]
        isolation, prefix = _isolation(values), values["namespace"].rstrip("/")
        robots = [
            Process(
                [*words, *_own(recording, row)], prefix + space, _ros_args(values, True), isolation
            )
            for row, space in enumerate(namespaces(recording.names))
        ]
        driving = ["drive", os.path.abspath(values["positions"]), f"--frame={settings.frame}"]
        driving += [f"--map-file={settings.map_file}", f"--robot-radius={settings.robot_radius}"]
        driving += [f"--keepout-file={settings.keepout_file}", *log_words]
        bodies = Process(driving, prefix, _ros_args(values), isolation)
        return [*_recorder(values, isolation), *robots, bodies, *_viewer(values, isolation)]

    positions = (str(share_path("config/demo_robots.csv")), "A table with id, x and y.")
    arguments = _arguments(actions + log_actions) | _demo_arguments() | {"positions": positions}
    arguments["params_file"] = default_parameters, arguments["params_file"][1]
    return Plan("fleet", arguments, processes)


def gather() -> Plan:
    return fleet(str(share_path("config/gather.yaml")))


def swarm() -> Plan:
    actions = add_swarm_options(Parser())

    def processes(values: Values) -> list[Process]:
        isolation = _isolation(values)
        words = ["swarm", *_words(actions, values), *["--markers"] * _is_true(values, "rviz")]
        domain = {"ROS_DOMAIN_ID": values["domain_id"]}
        host = Process(words, values["namespace"], _ros_args(values), domain)
        return [host, *_viewer(values, isolation)]

    return Plan("swarm", _arguments(actions) | _demo_arguments(), processes)


def warehouse() -> Plan:
    actions = add_demo_options(Parser())

    def processes(values: Values) -> list[Process]:
        return [Process(["demo", *_words(actions, values)], "", [])]

    return Plan(
        "warehouse", {action.dest: ("", action.help or "") for action in actions}, processes
    )


def gold() -> Plan:
    client, aggregator = (
        Parser().add_settings(GoldSettings, n) for n in (CLIENT_NODE, AGGREGATOR_NODE)
    )

    def processes(values: Values) -> list[Process]:
        prefix, spaces = values["namespace"].rstrip("/"), listed(values["clients"])
        if values["client_id"] and len(spaces) > 1:
            raise InputError("client_id is set, but several clients cannot share it")
        if not (spaces or _is_true(values, "aggregator")):
            raise InputError("there is nothing to start: name clients, or start the aggregator")
        ros_args = _ros_args(values, with_file=True)
        remap = ["-r", f"observations:={values['observations']}", *_tf(values)]
        words = ["gold-client", *_words(client, values)]
        started = [Process(words, f"{prefix}/{s.lstrip('/')}", ros_args + remap) for s in spaces]
        if _is_true(values, "aggregator"):
            started.append(
                Process(["gold-aggregator", *_words(aggregator, values)], prefix, ros_args)
            )
        return _recorder(values, {}) + started + _viewer(values, {}, gold=True)

    arguments = _arguments(client + aggregator) | {
        "clients": ("", "A namespace for each client to start, with commas between."),
        "aggregator": ("true", "Start the aggregator. A fleet has one."),
        "observations": ("observations", "The topic that each client reads."),
        "params_file": ("", "Settings, as in docs/gold.md. Arguments given here win."),
        "remap_tf": REMAP_TF,
        "rviz": _demo_arguments()["rviz"],
    }
    return Plan("gold", arguments, processes)


def _own(recording: Recording, row: int) -> list[str]:
    """The options that a positions table gives one robot."""
    frame, words = recording.frames[0], [f"--robot-id={recording.names[row]}"]
    if frame.skills is not None:
        words.append(f"--skills={' '.join(sorted(frame.skills[row]))}")
    if frame.available is not None:
        words.append("--available" if frame.available[row] else "--no-available")
    return words


def _arguments(actions: list[argparse.Action]) -> Arguments:
    return {action.dest: ("", action.help or "") for action in actions} | {
        "namespace": ("", "The namespace to run in."),
        "use_sim_time": ("", "Follow /clock."),
        "params_file": ("", "Settings, as config/defaults.yaml. Arguments given here win."),
        "log_level": ("info", "debug, info, warn or error."),
        "record": ("", "A new folder to record a bag to; true names one after the time."),
    }


def _demo_arguments() -> Arguments:
    return {
        "domain_id": (DEMO_DOMAIN_ID, "The DDS domain, whatever ROS_DOMAIN_ID is."),
        "rviz": ("false", "Also start RViz."),
    }


def _words(actions: list[argparse.Action], values: Values) -> list[str]:
    """The options for these values. An empty one is left to the file or the default."""
    words = []
    for action in actions:
        value, options = values[action.dest].strip(), action.option_strings
        if not value:
            continue
        if not options:
            words.append(os.path.abspath(value))
        elif action.nargs == 0:
            words.append(options[not _is_true(values, action.dest)])
        elif action.nargs:
            words += [options[0], *re.findall(r"[^\s,\[\]]+", value)] * (value != "auto")
        else:
            words.append(f"{options[0]}={value}")
    return words


def _is_for_other_nodes(path: Path) -> bool:
    """As Nav2's file is, which an included launch file inherits under the same name."""
    sections = parameter_sections(path)
    names = {section.rpartition("/")[2] for section in sections}
    if names <= {"*", "**"} or names & {NODE_NAME, GOLD_CLIENT_NAME, GOLD_AGGREGATOR_NAME}:
        return False
    for_all = {key for name, values in sections.items() if name.endswith("*") for key in values}
    for_all -= {"use_sim_time", "format"}
    return not (for_all and for_all <= (RobotSettings.specs() | GoldSettings.specs()).keys())


def _is_true(values: Values, name: str) -> bool:
    return Spec(False, bool, "").checked(name, values[name])


def _settings(values: Values) -> RobotSettings:
    in_file = read_parameters(Path(values["params_file"])) if values["params_file"] else {}
    in_file.update((name, values[name]) for name in RobotSettings.specs() if values.get(name))
    return RobotSettings(**in_file)


def _gold_settings(values: Values) -> GoldSettings:
    section = read_yaml(Path(values["params_file"])).get("/**") if values["params_file"] else None
    in_file = check_gold_parameters((section or {}).get("ros__parameters", {}))
    in_file.update((name, values[name]) for name in GoldSettings.specs() if values[name])
    return GoldSettings(**in_file)


def _ros_args(values: Values, with_file: bool = False) -> list[str]:
    words = ["--log-level", values["log_level"]]
    if with_file and values["params_file"]:
        words += ["--params-file", values["params_file"]]
    if values["use_sim_time"]:
        words += ["-p", f"use_sim_time:={str(_is_true(values, 'use_sim_time')).lower()}"]
    return words


def _tf(values: Values) -> list[str]:
    return ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"] * _is_true(values, "remap_tf")


def _isolation(values: Values) -> dict[str, str]:
    older_switch = {"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {}
    local = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
    return {"ROS_DOMAIN_ID": values["domain_id"], **local, **older_switch}


def _recorder(values: Values, environment: dict[str, str]) -> list[Process]:
    if not values["record"]:
        return []
    words = ["record", os.path.abspath(values["record"])]
    return [Process(words, values["namespace"], _ros_args(values), environment)]


def _viewer(values: Values, environment: dict[str, str], gold: bool = False) -> list[Process]:
    if not _is_true(values, "rviz"):
        return []
    settings = _gold_settings(values) if gold else _settings(values)
    topic = shared_topic(settings.fleet, "gold/markers" if gold else "markers")
    words = ["-d", str(share_path("config/coalitions.rviz")), "-f", settings.frame]
    remap = f"{shared_topic('', 'markers')}:={topic}"
    return [Process(words, "", [*_ros_args(values), "-r", remap], environment, "rviz2", "rviz2")]
