"""Runs a decoder network from an ONNX or a TorchScript file."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from csclust_ros.decoding.model_card import CARD_KEY, check_card
from csclust_ros.errors import InputError
from csclust_ros.protocol.measurement import Measurement
from csclust_ros.share import share_path

# Sketches (batch, size) and atoms (size, nx, ny) -> log maps (batch, 3, nx, ny)
Network = Callable[[np.ndarray, np.ndarray], np.ndarray]

SHIPPED = {"onnx": "models/decoder.onnx", "torchscript": "models/decoder.pt"}


def load_network(decoder: str, measurement: Measurement) -> Network:
    """`decoder` is a key of SHIPPED, or the path of a .onnx or .pt file."""
    path = share_path(SHIPPED[decoder]) if decoder in SHIPPED else Path(decoder)
    loader = {".onnx": _load_onnx, ".pt": _load_torchscript}.get(path.suffix.lower())
    if loader is None:
        raise InputError(
            f"decoder = {decoder!r}, but it must be onnx, torchscript, or a .onnx or .pt file"
        )
    if not path.is_file():
        raise InputError(f"decoder {path} does not exist")
    network, card = loader(path)
    check_card(card, measurement, str(path))
    return network


def _load_onnx(path: Path) -> tuple[Network, str | bytes]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # more threads only spin on layers this small
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    except Exception as error:  # its error types share no other base
        raise InputError(f"decoder {path} is not an ONNX model: {error}") from None

    def run(sketches: np.ndarray, atoms: np.ndarray) -> np.ndarray:
        return np.asarray(session.run(None, {"sketches": sketches, "atoms": atoms})[0])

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

    def run(sketches: np.ndarray, atoms: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return np.asarray(module(torch.from_numpy(sketches), torch.from_numpy(atoms)).numpy())

    return run, extra[CARD_KEY]
