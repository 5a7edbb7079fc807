"""From a Charter message to the fleet whose packets it explains."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from csclust_ros.decoding.selection import make_fleet
from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.settings import Settings


def fleet_of(charter: Any, decoder: str) -> Fleet:
    names = ("fleet", "frame", "preset", "sketch_size", "agreement", "blur")
    settings = Settings(
        clusters=charter.clusters or None,
        min_separation=None if charter.min_separation < 0 else charter.min_separation,
        **{name: getattr(charter, name) for name in names},
    )
    arena = Arena(*charter.arena.tolist())
    # Only the digest tells the packets' format, whether a roster was allowed, and which decoder
    # the paper's preset took its measurement from.
    for model in ("l1", decoder) if settings.preset == "paper" else (decoder,):
        for roster in (True, False):
            fleet = make_fleet(replace(settings, decoder=model, roster=roster), arena)
            if charter.settings in (fleet.digest, fleet.digest_of(1)):
                return fleet
    raise InputError("the packets are of another release, or of preset paper with another decoder")
