"""The recipe for the paper's decoder: a measurement matrix, and an MLP from sketch to centres."""

from __future__ import annotations

import copy
from collections.abc import Iterator

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn

from csclust_ros.decoding.model_card import ModelCard
from csclust_ros.protocol.measurement import GRID_SIDE, GridMeasurement, grid_cells
from csclust_ros.simulation.scenes import paper_scene
from csclust_ros.training.recipes import Exported, Recipe

STEPS_PER_CLUSTER = 750  # of four batches each
BATCH = 128
RATES = {0.0: 3e-3, 0.8: 3e-4, 1.0: 0.0}  # by progress; the paper stops at the second
SIZES = (72, 144)  # the paper's 14 and 7 times compression; the smaller is a prefix of the larger
ROBOTS = (300, 1500)
# Of the matrix, within [-1, 1]. What remains of a learned one's start is only noise.
START_DEVIATIONS = {True: 0.005, False: 0.22}
GAIN = 10.0  # brings a sketch to order one
MIRRORS = ((), (0,), (1,), (0, 1))


class PaperNetwork(nn.Module):
    """Sketches (batch, size), padded with zeros -> centres (batch, k, 2) in the unit square."""

    def __init__(self, clusters: int, learn_matrix: bool) -> None:
        super().__init__()
        start = START_DEVIATIONS[learn_matrix] * torch.randn(GRID_SIDE**2, SIZES[1])
        self.matrix = nn.Parameter(start, requires_grad=learn_matrix)
        blocks = [
            layer
            for width in (512, 512, 256)
            for layer in (nn.Linear(512, width), nn.ReLU(), nn.BatchNorm1d(width))
        ]
        head = [nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 2 * clusters)]
        self.layers = nn.Sequential(nn.Linear(SIZES[1], 512), *blocks, *head)
        self.gain = GAIN

    def forward(self, sketches: Tensor) -> Tensor:
        return 0.5 + self.layers(self.gain * sketches).unflatten(1, (-1, 2)) / 4


class HalfLinear(nn.Module):
    """A trained layer whose weights are stored in 16 bits, which halves its part of the file."""

    def __init__(self, trained: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = nn.Buffer(trained.weight.detach().half()), trained.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs, self.weight.float(), self.bias)


class WithMatrix(nn.Module):
    """The saved form, which also gives the matrix: a model and its measurement stay together."""

    def __init__(self, trained: PaperNetwork) -> None:
        super().__init__()
        self.network = copy.deepcopy(trained)
        del self.network.matrix
        for place, layer in enumerate(trained.layers):
            if isinstance(layer, nn.Linear):
                self.network.layers[place] = HalfLinear(layer)
        self.entries = nn.Buffer(
            (127 * trained.matrix.detach().clamp(-1, 1)).round().to(torch.int8)
        )

    def forward(self, sketches: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(sketches), self.entries.clone()


def hungarian_loss(found: Tensor, wanted: Tensor) -> Tensor:
    """The mean distance between centres (batch, k, 2), matched so as to make it least."""
    gaps = (found[:, :, None] - wanted[:, None]).square().sum(dim=3).add(1e-8).sqrt()
    matches = np.stack([linear_sum_assignment(scene)[1] for scene in gaps.detach().numpy()])
    return gaps.gather(2, torch.from_numpy(matches)[..., None]).mean()


def paper_recipe(seed: int, steps: int | None, clusters: int, learn_matrix: bool) -> Recipe:
    steps = steps or STEPS_PER_CLUSTER * clusters
    card = ModelCard(GridMeasurement.kind, *SIZES, seed, steps, clusters, learn_matrix)
    torch.manual_seed(seed)
    network = PaperNetwork(clusters, learn_matrix)

    def losses(rng: np.random.Generator) -> Iterator[Tensor]:
        robots = int(rng.integers(*ROBOTS))
        scenes = [paper_scene(rng, robots, clusters) for _ in range(BATCH)]
        points = np.stack([scene.points for scene in scenes])
        centres = np.stack([scene.centres for scene in scenes])
        for axes in MIRRORS:
            flipped = np.isin(range(2), axes)
            cells = torch.from_numpy(grid_cells(np.abs(flipped - points)))
            shares = torch.zeros(BATCH, GRID_SIDE**2).scatter_(1, cells, 1 / robots, reduce="add")
            network.matrix.data.clamp_(-1, 1)
            kept = torch.from_numpy(np.arange(SIZES[1]) < rng.choice(SIZES, (BATCH, 1)))
            wanted = torch.from_numpy(np.abs(flipped - centres)).float()
            yield hungarian_loss(network(shares @ network.matrix * kept), wanted)

    def rate(step: int) -> float:
        return float(np.interp(step, card.steps * np.array(list(RATES)), list(RATES.values())))

    def exported() -> Exported:
        inputs = {"sketches": (torch.rand(3, SIZES[1]), {0: "batch"})}
        return Exported(WithMatrix(network), inputs, ("centres", "matrix"))

    return Recipe(card, network, rate, losses, exported)
