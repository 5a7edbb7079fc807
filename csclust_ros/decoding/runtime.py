"""Runs a decoder network from an ONNX or a TorchScript file."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csclust_ros.decoding.model_card import CARD_KEY, ModelCard
from csclust_ros.errors import InputError

Network = Callable[..., list[np.ndarray]]  # inputs and outputs as models/README.md lists them


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    run: Network
    card: ModelCard


def load_model(path: Path) -> Model:
    loader = {".onnx": _load_onnx, ".pt": _load_torchscript}.get(path.suffix.lower())
    if loader is None:
        raise InputError(
            f"decoder = {str(path)!r}, but it must be onnx, torchscript, l1, or a .onnx or .pt file"
        )
    if not path.is_file():
        raise InputError(f"decoder {path} does not exist")
    network, card = loader(path)
    return Model(str(path), network, ModelCard.from_json(card, str(path)))


def _load_onnx(path: Path) -> tuple[Network, str | bytes]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # more threads only spin on layers this small
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    except Exception as error:  # its error types share no other base
        raise InputError(f"decoder {path} is not an ONNX model: {error}") from None
    names = [given.name for given in session.get_inputs()]

    def run(*inputs: np.ndarray) -> list[np.ndarray]:
        return session.run(None, dict(zip(names, inputs, strict=True)))

    return run, session.get_modelmeta().custom_metadata_map.get(CARD_KEY, "")


def _load_torchscript(path: Path) -> tuple[Network, str | bytes]:
    try:
        import torch
    except ImportError:
        raise InputError(f"decoder {path} needs torch: install it, or use decoder onnx") from None

    extra = {CARD_KEY: b""}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            module = torch.jit.load(path, "cpu", extra)  # type: ignore[no-untyped-call]
    except (RuntimeError, ValueError):
        raise InputError(f"decoder {path} is not a TorchScript model") from None

    def run(*inputs: np.ndarray) -> list[np.ndarray]:
        with torch.no_grad():
            outputs = module(*map(torch.from_numpy, inputs))
        return [part.numpy() for part in (outputs if isinstance(outputs, tuple) else [outputs])]

    return run, extra[CARD_KEY]
