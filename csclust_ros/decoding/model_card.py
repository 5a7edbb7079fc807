"""What a model file says of itself, and whether that fits a fleet's settings."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from csclust_ros.errors import InputError

CARD_KEY = "csclust_card"  # ONNX metadata key, and TorchScript extra file
MODEL_FORMAT = 1  # covers the inputs, the outputs and the grids that they refer to


@dataclass(frozen=True, slots=True)
class ModelCard:
    measurement: str
    min_size: int
    max_size: int
    seed: int
    steps: int
    clusters: int | None = None  # None is any number
    learned_matrix: bool = False
    format: int = MODEL_FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes, name: str) -> ModelCard:
        try:
            fields = json.loads(text)
            if fields["format"] == MODEL_FORMAT:
                return cls(**fields)
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise InputError(
                f"decoder {name} has no model card: make it with csclust train"
            ) from None
        raise InputError(
            f"decoder {name} has model format {fields['format']}, "
            f"but this release reads format {MODEL_FORMAT}"
        )

    def check(self, name: str, kind: str, size: int, clusters: int | None) -> None:
        """Refuse the model `name` unless it can decode such sketches."""
        if self.measurement != kind:
            raise InputError(
                f"decoder {name} decodes the {self.measurement} measurement, not {kind}: "
                "it is for the other preset"
            )
        if not self.min_size <= size <= self.max_size:
            raise InputError(
                f"decoder {name} was trained for sketch_size {self.min_size} to {self.max_size}, "
                f"but sketch_size = {size}"
            )
        if self.clusters not in (None, clusters):
            raise InputError(
                f"decoder {name} was trained for {self.clusters} clusters, "
                f"but clusters = {clusters}"
            )
