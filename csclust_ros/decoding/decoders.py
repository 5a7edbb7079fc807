"""The measurement and the decoder that the settings call for."""

from __future__ import annotations

from csclust_ros.decoding.decoder import NetworkDecoder
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.charter import Charter
from csclust_ros.settings import Settings


def make_charter(settings: Settings, arena: Arena, space: str = "") -> Charter:
    """Use this rather than Charter itself: the paper's measurement comes with its model."""
    return Charter(settings, arena, space)


def make_decoder(charter: Charter) -> NetworkDecoder:
    return NetworkDecoder(charter, charter.settings.decoder)
