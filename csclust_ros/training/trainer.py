"""The training loop. A run that was stopped and resumed ends with the same weights."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from csclust_ros.errors import InputError
from csclust_ros.training.recipes import Recipe

CHECKPOINT_FORMAT = 1
CHECKPOINT_STEPS = 100
MAX_GRADIENT = 0.5
ADAM_STATE = ("step", "exp_avg", "exp_avg_sq")


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Adam's averages for cells that no robot visits decay into these very slow numbers."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_without_denormals()
def train(recipe: Recipe, checkpoint: Path) -> None:
    """Teach the recipe's network, starting from `checkpoint` if it exists."""
    torch.set_num_threads(1)  # the layers are too small to share, and one thread is repeatable
    card, network = recipe.card, recipe.network
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    first = _restore(checkpoint, recipe, optimiser) if checkpoint.exists() else 0
    progress = tqdm(range(first, card.steps), "training", card.steps, initial=first, disable=None)
    for step in progress:
        optimiser.param_groups[0]["lr"] = recipe.rate(step)
        for loss in recipe.losses(np.random.default_rng([card.seed, step])):
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT)
            optimiser.step()
        progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == card.steps:
            _save(checkpoint, recipe, step + 1, optimiser)


def _save(path: Path, recipe: Recipe, done: int, optimiser: torch.optim.Adam) -> None:
    arrays = {name: weights.numpy() for name, weights in recipe.network.state_dict().items()}
    for name, weights in recipe.network.named_parameters():
        arrays |= {f"{name}:{key}": part.numpy() for key, part in optimiser.state[weights].items()}
    partial = path.with_suffix(".partial.npz")
    np.savez(partial, format=CHECKPOINT_FORMAT, card=recipe.card.to_json(), done=done, **arrays)
    partial.replace(path)


def _restore(path: Path, recipe: Recipe, optimiser: torch.optim.Adam) -> int:
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        version, card, done = int(arrays["format"]), str(arrays["card"]), int(arrays["done"])
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is not a training checkpoint: remove it to start again") from None
    if version != CHECKPOINT_FORMAT:
        raise InputError(f"{path} has format {version}, but this release reads {CHECKPOINT_FORMAT}")
    if card != recipe.card.to_json():
        raise InputError(
            f"{path} is from another run, {card}: repeat its options or choose another --out"
        )
    network = recipe.network
    network.load_state_dict({name: torch.tensor(arrays[name]) for name in network.state_dict()})
    for name, weights in network.named_parameters():
        if weights.requires_grad:
            optimiser.state[weights] = {k: torch.tensor(arrays[f"{name}:{k}"]) for k in ADAM_STATE}
    return done
