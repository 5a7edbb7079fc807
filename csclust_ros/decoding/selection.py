"""The measurement and the decoder that the settings call for."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from csclust_ros.decoding.network import NetworkDecoder
from csclust_ros.decoding.paper.l1 import L1Decoder
from csclust_ros.decoding.paper.mlp import MlpDecoder, matrix_of
from csclust_ros.decoding.runtime import Model, load_model
from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.measurement import GRID_SIDE, GridMeasurement
from csclust_ros.settings import PAPER_CLUSTERS, Settings
from csclust_ros.share import share_path

SHIPPED = {"onnx": "models/decoder.onnx", "torchscript": "models/decoder.pt"}
SHIPPED_PAPER = {3: "models/paper_k3.onnx", 10: "models/paper_k10.onnx"}
PAPER_SIZE, PAPER_STEPS = 144, 25
GAUSSIAN_DEVIATION = 28  # of int8 entries: a clip at 127 is then 4.5 deviations out


def make_fleet(settings: Settings, arena: Arena) -> Fleet:
    """Use this rather than Fleet itself: the paper's measurement comes with its model."""
    if settings.preset != "paper":
        return Fleet(settings, arena)
    size = settings.sketch_size or PAPER_SIZE
    settings = replace(
        settings,
        clusters=settings.clusters or PAPER_CLUSTERS,
        steps=settings.steps or PAPER_STEPS,
        blur=settings.blur or 0.0,
    )
    if settings.decoder == "l1":
        # The one generator whose stream NumPy promises never to change.
        draws = np.random.RandomState(0).normal(0, GAUSSIAN_DEVIATION, (GRID_SIDE**2, size))
        matrix = np.rint(draws).clip(-127, 127).astype(np.int8)
    else:
        matrix = matrix_of(_model(settings, GridMeasurement.kind, size))[:, :size]
    return Fleet(settings, arena, GridMeasurement(arena.extent, matrix))


def make_decoder(fleet: Fleet) -> NetworkDecoder | MlpDecoder | L1Decoder:
    settings, measurement = fleet.settings, fleet.measurement
    if settings.decoder == "l1":
        return L1Decoder(fleet)
    model = _model(settings, measurement.kind, measurement.size)
    return (MlpDecoder if settings.preset == "paper" else NetworkDecoder)(fleet, model)


def _model(settings: Settings, kind: str, size: int) -> Model:
    if settings.decoder not in SHIPPED:
        path = Path(settings.decoder)
    elif settings.preset != "paper":
        path = share_path(SHIPPED[settings.decoder])
    elif settings.decoder == "onnx" and settings.clusters in SHIPPED_PAPER:
        path = share_path(SHIPPED_PAPER[settings.clusters])
    else:
        raise InputError(
            f"preset paper ships onnx models for 3 and 10 clusters, not {settings.decoder} for "
            f"{settings.clusters}: make one with csclust train --preset paper --clusters K"
        )
    model = load_model(path)
    model.card.check(model.name, kind, size, settings.clusters)
    return model
