"""The training loop. A run that was stopped and resumed ends with the same weights."""

from __future__ import annotations

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from csclust_ros.decoding.model_card import ModelCard
from csclust_ros.errors import InputError
from csclust_ros.protocol.measurement import Measurement
from csclust_ros.training.examples import SKETCH_SIZES, draw_batch
from csclust_ros.training.network import DensityNetwork

CHECKPOINT_FORMAT = 1
CHECKPOINT_STEPS = 100
PEAK_RATE = 4e-3
MIRRORS = ((), (2,), (3,), (2, 3))  # drawing a batch costs more than learning from it


@dataclass(frozen=True, slots=True)
class Trained:
    network: DensityNetwork
    card: ModelCard


def train(*, seed: int, steps: int, checkpoint: Path) -> Trained:
    """Learn from `steps` batches, starting from `checkpoint` if it exists."""
    torch.set_num_threads(1)  # the layers are too small to share, and one thread is repeatable
    torch.manual_seed(seed)
    network = DensityNetwork()
    optimiser = torch.optim.Adam(network.parameters())
    run = np.array([CHECKPOINT_FORMAT, seed, steps])
    first = _restore(checkpoint, run, network, optimiser) if checkpoint.exists() else 0
    progress = tqdm(range(first, steps), "training", steps, initial=first, disable=None)
    for step in progress:
        rate = PEAK_RATE * min((step + 1) / 50, 1 - step / steps)
        optimiser.param_groups[0]["lr"] = rate
        loss = _learn(network, optimiser, np.random.default_rng([seed, step]))
        progress.set_postfix(divergence=f"{loss:.3f}", refresh=False)
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            _save(checkpoint, run, step + 1, network, optimiser)
    return Trained(network, ModelCard(Measurement.kind, *SKETCH_SIZES, seed, steps))


def _learn(network: DensityNetwork, optimiser: torch.optim.Adam, rng: np.random.Generator) -> float:
    batch = draw_batch(rng)
    for axes in MIRRORS:
        atoms, wanted = (torch.from_numpy(a).flip(axes) for a in (batch.atoms, batch.maps))
        found = network(torch.from_numpy(batch.sketches), atoms[0])
        loss = torch.nn.functional.kl_div(found, wanted, reduction="batchmean")
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
    return loss.item()


def _save(
    path: Path, run: np.ndarray, done: int, network: DensityNetwork, optimiser: torch.optim.Adam
) -> None:
    arrays = {"run": run, "done": np.array(done)}
    for name, weights in network.named_parameters():
        arrays[name] = weights.detach().numpy()
        arrays |= {f"{name}:{key}": part.numpy() for key, part in optimiser.state[weights].items()}
    partial = path.with_suffix(".partial.npz")
    np.savez(partial, **arrays)  # type: ignore[arg-type]
    partial.replace(path)


def _restore(
    path: Path, run: np.ndarray, network: DensityNetwork, optimiser: torch.optim.Adam
) -> int:
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = dict(archive)
        saved_run, done = arrays["run"], int(arrays["done"])
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is not a training checkpoint: remove it to start again") from None
    if not np.array_equal(saved_run, run):
        raise InputError(
            f"{path} is from a run with [format, seed, steps] = {saved_run.tolist()}, "
            f"not {run.tolist()}: repeat those options or choose another --out"
        )
    for name, weights in network.named_parameters():
        weights.data = torch.tensor(arrays[name])
        keys = ("step", "exp_avg", "exp_avg_sq")
        optimiser.state[weights] = {key: torch.tensor(arrays[f"{name}:{key}"]) for key in keys}
    return done
