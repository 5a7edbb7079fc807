"""GOLD's settings, once. The command line reads them, so this imports nothing heavy."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from csclust_ros.settings import Checked, Settings, check_parameters, setting

MAX_GOLD_CLUSTERS = 2048
CLIENT = ("method", "metric", "min_count", "seed")
SERVER = ("method", "clusters", "seed")
CLIENT_NODE = (*CLIENT, "fleet", "frame", "client_id", "fields", "window", "period")
AGGREGATOR_NODE = (*SERVER, "fleet", "frame", "summary_timeout", "state_dir")


@dataclass(frozen=True, kw_only=True)
class GoldSettings(Checked):
    """One set for all parties, so that one parameter file serves a fleet. None means auto."""

    method: str = setting(
        "default",
        str,
        "default is a Gaussian mixture; paper is a reconstruction of the published method.",
        choices=("default", "paper"),
    )
    clusters: int | None = setting(
        None, int, "Clusters to form; auto finds the number.", least=1, most=MAX_GOLD_CLUSTERS
    )
    metric: str = setting(
        "auto",
        str,
        "The columns that share one unit and so one scale, with commas between; or all, or none. "
        "auto takes those named like x, y and z.",
    )
    min_count: int = setting(
        3, int, "No part of a summary describes fewer distinct rows than this.", least=1, most=10**6
    )
    seed: int = setting(0, int, "Fixes every draw.", most=2**63 - 1)
    fleet: str = setting("", str, Settings.specs()["fleet"].doc)
    frame: str = setting("map", str, Settings.specs()["frame"].doc)
    client_id: str = setting("", str, "Unique in the fleet; empty takes it from the namespace.")
    fields: str = setting(
        "",
        str,
        "The fields of a cloud or of poses to use, or names for a matrix's columns, with commas "
        "between; empty is x,y,z, or 1,2,... for a matrix.",
    )
    window: int = setting(
        0,
        int,
        "Keep this many of the latest rows across messages; with 0 each message replaces the last.",
        most=10**7,
    )
    period: float = setting(
        1.0, float, "Least time between a client's summaries.", unit="s", least=0.01, most=3600
    )
    summary_timeout: float = setting(
        0.0, float, "A client's summary is dropped this long after it came; 0 is never.", unit="s"
    )
    state_dir: str = setting(
        "", str, "A folder in which summaries outlast a restart even if their clients have left."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        Settings(fleet=self.fleet)  # which refuses a name that makes no topic


def check_gold_parameters(values: dict[str, Any]) -> dict[str, Any]:
    """GOLD's settings among a node's parameters. A robot's may be there too, in a shared file."""
    ours = check_parameters(values, "parameters", GoldSettings)
    # A parameter file gives several names as a list.
    return {n: ",".join(map(str, v)) if isinstance(v, list) else v for n, v in ours.items()}


def listed(text: str) -> tuple[str, ...]:
    """The names in a setting that has commas between them."""
    return tuple(name.strip() for name in text.split(",") if name.strip())
