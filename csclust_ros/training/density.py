"""The recipe for the default decoder."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch

from csclust_ros.decoding.model_card import ModelCard
from csclust_ros.protocol.measurement import FourierMeasurement
from csclust_ros.training.examples import SKETCH_SIZES, draw_batch
from csclust_ros.training.network import DensityNetwork
from csclust_ros.training.recipes import Exported, Recipe

STEPS = 10_000
PEAK_RATE = 4e-3
MIRRORS = ((), (2,), (3,), (2, 3))  # drawing a batch costs more than learning from it


def density_recipe(seed: int, steps: int | None) -> Recipe:
    card = ModelCard(FourierMeasurement.kind, *SKETCH_SIZES, seed, steps or STEPS)
    torch.manual_seed(seed)
    network = DensityNetwork()

    def rate(step: int) -> float:
        return PEAK_RATE * min((step + 1) / 50, 1 - step / card.steps)

    def losses(rng: np.random.Generator) -> Iterator[torch.Tensor]:
        batch = draw_batch(rng)
        for axes in MIRRORS:
            atoms, wanted = (torch.from_numpy(a).flip(axes) for a in (batch.atoms, batch.maps))
            found = network(torch.from_numpy(batch.sketches), atoms[0])
            yield torch.nn.functional.kl_div(found, wanted, reduction="batchmean")

    inputs = {
        "sketches": (torch.rand(3, 96), {0: "batch", 1: "size"}),
        "atoms": (torch.rand(96, 30, 32), {0: "size", 1: "nx", 2: "ny"}),
    }
    return Recipe(card, network, rate, losses, lambda: Exported(network, inputs, ("log_maps",)))
