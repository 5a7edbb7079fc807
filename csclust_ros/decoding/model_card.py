"""What a model file says of itself, and whether that fits a measurement."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from csclust_ros.errors import InputError
from csclust_ros.protocol.measurement import Measurement

CARD_KEY = "csclust_card"  # ONNX metadata key, and TorchScript extra file
MODEL_FORMAT = 1  # covers the inputs, the output and the grid of decoding/grid.py


@dataclass(frozen=True, slots=True)
class ModelCard:
    measurement: str
    min_size: int
    max_size: int
    seed: int
    steps: int
    format: int = MODEL_FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def check_card(text: str | bytes, measurement: Measurement, name: str) -> None:
    """Refuse the model `name` unless its card `text` says that it can decode `measurement`."""
    try:
        fields = json.loads(text)
        if fields["format"] != MODEL_FORMAT:
            raise InputError(
                f"decoder {name} has model format {fields['format']}, "
                f"but this release reads format {MODEL_FORMAT}"
            )
        card = ModelCard(**fields)
        fits = card.min_size <= measurement.size <= card.max_size
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        raise InputError(f"decoder {name} has no model card: make it with csclust train") from None
    if card.measurement != measurement.kind:
        raise InputError(
            f"decoder {name} decodes the {card.measurement} measurement, not {measurement.kind}"
        )
    if not fits:
        raise InputError(
            f"decoder {name} was trained for sketch_size {card.min_size} to {card.max_size}, "
            f"but sketch_size = {measurement.size}"
        )
