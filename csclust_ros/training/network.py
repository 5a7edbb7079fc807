"""The decoder network: a learned iterative inversion of the measurement."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

CHANNELS = 16


class Stage(nn.Module):
    """Improves the features from the current density and from what it leaves unexplained."""

    def __init__(self, dilation: int, outputs: int) -> None:
        super().__init__()
        self.look = nn.Conv2d(8, CHANNELS, 1)
        self.overview = nn.Conv2d(CHANNELS, CHANNELS, 1)
        self.first = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=dilation, dilation=dilation)
        self.second = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)
        self.logits = nn.Conv2d(CHANNELS, 4 * outputs, 1)

    def forward(self, features: Tensor, evidence: Tensor) -> tuple[Tensor, Tensor]:
        features = features + self.look(evidence)
        hidden = torch.relu(self.first(features))
        overview = self.overview(hidden.mean(dim=[2, 3], keepdim=True))
        features = features + self.second(hidden) + overview
        return features, self.logits(torch.relu(features)).flatten(1)


class DensityNetwork(nn.Module):
    """Sketches (batch, size) and atoms (size, nx, ny) -> log maps (batch, 3, nx, ny).

    Map 0 is the density of the robots. Maps 1 and 2 together hold each robot once more: at the
    centre of its group in map 1 or, if it is in a crowd with no groups, where it stands in map 2.
    The convolutions run at half resolution, with each 2 x 2 block of cells as four channels.
    """

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList([Stage(1, 1), Stage(1, 1), Stage(1, 1), Stage(2, 2)])

    def forward(self, sketches: Tensor, atoms: Tensor) -> Tensor:
        blocks = functional.pixel_unshuffle(atoms.unsqueeze(1), 2)
        shape = [-1, 4, blocks.shape[2], blocks.shape[3]]
        matrix = blocks.flatten(1)
        # Scales the evidence to order one, whether the fleet is on one spot or everywhere.
        norm = torch.sqrt((sketches * sketches).sum(dim=1, keepdim=True) + 0.5)
        residual = (sketches / norm) @ matrix
        height = torch.relu(residual)
        features = torch.zeros_like(residual.reshape(shape)[:, :1])
        logits = change = torch.zeros_like(residual)
        for index, stage in enumerate(self.stages):
            if index > 0:
                logits = logits + change
                density = torch.softmax(logits, dim=1)
                height = torch.sqrt(density * (matrix.shape[1] / (2 * norm)) + 1e-3)
                residual = (4 * (sketches - density @ matrix.T) / norm) @ matrix
            evidence = torch.cat([residual.reshape(shape), height.reshape(shape)], dim=1)
            features, change = stage(features, evidence)
        maps = torch.cat([torch.log_softmax(logits, dim=1), torch.log_softmax(change, dim=1)], 1)
        return functional.pixel_shuffle(maps.reshape([-1, 12, shape[2], shape[3]]), 2)
