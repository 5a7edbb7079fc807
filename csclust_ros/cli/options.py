"""The command line. It imports nothing heavy, and launch files read their arguments from it."""

from __future__ import annotations

import argparse
from pathlib import Path

from csclust_ros import __version__
from csclust_ros.cli.parser import Parser
from csclust_ros.gold.settings import AGGREGATOR_NODE, CLIENT, CLIENT_NODE, SERVER, GoldSettings
from csclust_ros.settings import MAX_CLUSTERS, MAX_ROBOTS, RobotSettings, Settings
from csclust_ros.topics import DEMO_DOMAIN_ID, MAX_DOMAIN_ID

MAX_ROUNDS = 1_000_000


def make_parser() -> Parser:
    parser = Parser(prog="csclust", description="Coalitions for robot fleets, without a server.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, module: str, summary: str) -> Parser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(module=module)  # which has a function of the command's name
        return added

    command("robot", "ros", "Run one robot's node.").add_settings(RobotSettings)
    add_swarm_options(command("swarm", "fleet", "Run one ROS 2 node for each robot, over DDS."))
    add_fleet_options(command("simulate", "fleet", "Run the same protocol over in-memory links."))

    status = command("status", "ros", "Print a running fleet's coalitions, or why it has none.")
    status.add_argument("--fleet", help="Only this fleet.")
    status.add_number("--wait", 4.5, (0.0, 600), "SECONDS", "How long to listen.")
    status.add_number("--forget", 3600.0, (0.0, 10**9), "SECONDS", "A robot lost for this long.")
    status.add_argument("--json", action="store_true", help="Print one JSON object.")

    watch = command("watch", "watch", "Serve a page that follows a fleet, or plays a bag.")
    watch.add_argument("bag", nargs="?", type=Path, metavar="BAG", help="Default: a running fleet.")
    watch.add_argument("--fleet", help="Default: the first that is heard.")
    watch.add_argument("--host", default="127.0.0.1", help="Default: only this machine's.")
    watch.add_number("--port", 8080, (0, 65535), "P", "0 takes a free one.")
    watch.add_settings(Settings, ["map_file"])

    add_demo_options(command("demo", "demo", "Run robots, GOLD and teams in a small warehouse."))

    order = command(
        "order", "order", "Give a running fleet orders, and wait until it acts on them."
    )
    order.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="Replaces the fleet's orders."
    )
    order.add_argument("--clusters", metavar="K", help="The number of coalitions, or auto.")
    order.add_argument("--hold", action="store_true", help="Keep members and centres as they are.")
    order.add_argument("--reform", action="store_true", help="Form teams afresh, and end a hold.")
    order.add_argument(
        "--send",
        nargs=3,
        metavar=("COALITION", "X", "Y"),
        help="Send the team with this id or task to a point, and hold.",
    )
    order.add_settings(Settings, ["fleet"])
    patience = "How long to wait. Default: 15 for an answer, and 60 for the fleet to act."
    order.add_number("--wait", None, (0.0, 3600), "SECONDS", patience)

    drive = command("drive", "ros", "Run kinematic robots that report poses and follow goal_pose.")
    drive.add_argument("positions", type=Path, metavar="POSITIONS", help="Where they start.")
    add_log_options(drive)
    drive.add_argument("--frame", default="map", help="Of their poses. Default: map.")
    drive.add_settings(Settings, ["map_file", "keepout_file", "robot_radius"])
    drive.add_number("--speed", 0.5, (0.0, 1000), "M/S", "Of every robot.")

    record = command(
        "record", "ros", "Record a running fleet's packets, decisions, orders and poses."
    )
    record.add_argument("bag", type=Path, metavar="DIR", help="A new folder.")

    replay = command("replay", "replay", "Recompute a bag's rounds, and report what differs.")
    replay.add_argument("bag", type=Path, metavar="BAG")
    replay.add_argument("--decoder", default="onnx", help=Settings.specs()["decoder"].doc)

    project = command("project", "project", "Fit a projection of many-dimensional states to two.")
    project.add_argument("states", type=Path, metavar="STATES", help="A table of typical states.")
    project.add_argument("--columns", nargs="+", metavar="NAME", help="Default: all but id and t.")
    project.add_argument(
        "--scaling",
        choices=("auto", "none", "standard"),
        default="auto",
        help="standard evens out the columns' units; auto does so unless they are x, y and z.",
    )
    project.add_argument("--out", type=Path, required=True, metavar="FILE", help="File to write.")

    plot = command("plot", "plot", "Draw a folder of results, or a bag.")
    plot.add_argument("source", type=Path, metavar="SOURCE", help="An --out folder, or a bag.")
    plot.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder to write to.")
    plot.add_number("--round", None, (0, 2**32), "R", "The round to draw. Default: the last.")
    plot.add_argument("--map-file", default="", help="Default: the map of the run or the bag.")

    gold = command("gold", "gold", "Cluster several clients' tables from one summary of each.")
    gold.add_argument(
        "files", nargs="+", type=Path, metavar="CLIENT_FILE", help="A table of numeric columns."
    )
    gold.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder to write to.")
    gold.add_argument(
        "--ignore", default="", metavar="NAMES", help="Columns to leave out, with commas between."
    )
    gold.add_argument("--columns", default="", metavar="NAMES", help="Or the only ones to use.")
    gold.add_settings(GoldSettings, dict.fromkeys(SERVER + CLIENT))

    client = command("gold-client", "ros", "Run the node that summarises and labels points.")
    client.add_settings(GoldSettings, CLIENT_NODE)
    aggregator = command("gold-aggregator", "ros", "Run the node that clusters summaries.")
    aggregator.add_settings(GoldSettings, AGGREGATOR_NODE)

    train = command("train", "train", "Train a decoder. Run it again to resume.")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder to write to.")
    train.add_number("--seed", 0, (0, 2**63 - 1), "S", "Fixes every draw.")
    train.add_number("--steps", None, (1, 10**8), "N", "Default: as for the shipped models.")
    train.add_argument("--preset", choices=("default", "paper"), help="paper is the published MLP.")
    train.add_number("--clusters", None, (1, MAX_CLUSTERS), "K", "For paper. Default: 10.")
    train.add_argument(
        "--matrix",
        choices=("learned", "gaussian"),
        help="For paper: learn the matrix with the MLP (the default), or keep its Gaussian start.",
    )

    bench = command("bench", "bench", "Measure quality, traffic and cost.")
    bench.add_argument("parts", nargs="*", metavar="PART", help="As in docs/benchmarks.md.")
    bench.add_argument("--data", type=Path, metavar="DIR", help="Folder of the public data sets.")
    bench.add_argument(
        "--out", type=Path, metavar="DIR", help="Write CSV, Markdown and plots here."
    )
    bench.add_argument("--quick", action="store_true", help="Few scenes, and no slow rows.")
    bench.add_number("--seed", 3_000_000, (0, 2**32), "S", "Of the first scene.")
    return parser


def add_fleet_options(parser: Parser) -> list[argparse.Action]:
    add, add_number = parser.add_argument, parser.add_number
    return [
        add(
            "positions",
            nargs="?",
            type=Path,
            metavar="POSITIONS",
            help="A table with x and y, and optionally id and t; or a bag. Default: generated.",
        ),
        add(
            "--pose-topics",
            nargs="+",
            default=(),
            metavar="TOPIC",
            help="In a bag, the topics that are each one robot; * stands for any text.",
        ),
        *add_log_options(parser),
        add_number("--robots", 1000, (1, MAX_ROBOTS), "N", "Size of the generated scene."),
        add(
            "--graph",
            metavar="random:P|range:R|full",
            help="Who hears whom. Default: about 20 random neighbours, redrawn each step; "
            "with --drive, full.",
        ),
        add_number("--loss", 0.0, (0.0, 1), "P", "Chance of loss on each link."),
        add_number("--rounds", None, (1, MAX_ROUNDS), "R", "Default: one for each frame."),
        add(
            "--drive",
            action=argparse.BooleanOptionalAction,
            help="Robots drive from the first frame to their goals, until all have arrived.",
        ),
        add_number("--speed", 1.0, (0.001, 1e6), "M/S", "With --drive."),
        add_number("--seed", None, (0, 2**63 - 1), "S", "Fixes every draw, even the blur."),
        add("--out", type=Path, metavar="DIR", help="Write assignments.csv and report.json here."),
        add("--params-file", type=Path, metavar="FILE", help="Settings, as config/defaults.yaml."),
        add(
            "--gold",
            type=Path,
            metavar="DIR",
            help="What csclust gold wrote: the clusters for orders with tasks_from_gold.",
        ),
        *parser.add_settings(Settings),
    ]


def add_demo_options(parser: Parser) -> list[argparse.Action]:
    add, add_number = parser.add_argument, parser.add_number
    return [
        add("--watch", action=argparse.BooleanOptionalAction, help="Serve a page, until Ctrl-C."),
        add_number("--port", 8080, (0, 65535), "P", "Of that page."),
        add("--record", type=Path, metavar="DIR", help="Record the run as a bag."),
        add_number("--speed", 1.0, (0.1, 100), "M/S", "Of every robot."),
        add_number("--domain-id", int(DEMO_DOMAIN_ID), (0, MAX_DOMAIN_ID), "N", "The DDS domain."),
    ]


def add_log_options(parser: Parser) -> list[argparse.Action]:
    every = "Sample a log this often; 0 makes a frame of each time. Default: 0, and 1 for a bag."
    return [
        parser.add_argument("--id-column", metavar="NAME", help="Or none. Default: id."),
        parser.add_argument("--time-column", metavar="NAME", help="Or none. Default: t."),
        parser.add_number("--every", None, (0.0, 1e18), "SECONDS", every),
    ]


def add_swarm_options(parser: Parser) -> list[argparse.Action]:
    add = parser.add_argument
    return [
        *add_fleet_options(parser),
        add(
            "--record", type=Path, metavar="DIR", help="Record every packet and decision as a bag."
        ),
        add(
            "--markers",
            action=argparse.BooleanOptionalAction,
            help="Publish RViz markers of the robots' blurred points and their centres.",
        ),
        add(
            "--discovery",
            choices=("localhost", "environment"),
            default="localhost",
            help="Keep DDS on this machine (the default), or leave it as the environment sets it.",
        ),
    ]
