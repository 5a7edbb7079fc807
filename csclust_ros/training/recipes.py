"""What the training loop needs to know of each kind of decoder."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from csclust_ros.decoding.model_card import ModelCard


@dataclass(frozen=True, slots=True)
class Exported:
    """A network as it is saved, with an example of each input and the names of their axes."""

    module: nn.Module
    inputs: dict[str, tuple[Tensor, dict[int, str]]]
    outputs: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Recipe:
    card: ModelCard
    network: nn.Module
    rate: Callable[[int], float]  # at each step
    losses: Callable[[np.random.Generator], Iterator[Tensor]]  # of one step, learnt from in turn
    exported: Callable[[], Exported]
