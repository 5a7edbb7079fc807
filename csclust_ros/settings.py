"""The fleet's settings. One table drives validation, the command's options and config/."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Any

from csclust_ros.errors import InputError

MAX_CLUSTERS = 64


@dataclass(frozen=True, slots=True)
class Spec:
    kind: type
    doc: str
    unit: str = ""
    least: float = 0
    most: float = math.inf
    automatic: bool = False  # whether "auto", held as None, is allowed

    @property
    def description(self) -> str:
        return f"[{self.unit}] {self.doc}" if self.unit else self.doc


def _setting(default: Any, kind: type, doc: str, **limits: Any) -> Any:
    return field(
        default=default, metadata={"spec": Spec(kind, doc, automatic=default is None, **limits)}
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """None means auto. Lengths are in the arena's units."""

    clusters: int | None = _setting(
        None, int, "Coalitions to form; auto finds the number.", least=1, most=MAX_CLUSTERS
    )
    min_separation: float | None = _setting(
        None,
        float,
        "With clusters auto, closer groups form one coalition; "
        "auto is a tenth of the arena's longer side.",
        unit="arena units",
    )
    blur: float | None = _setting(
        None,
        float,
        "Mean random offset that hides a robot's position; "
        "auto is 2 percent of the arena's longer side, and 0 switches it off.",
        unit="arena units",
    )
    agreement: bool = _setting(
        True, bool, "Spread one table; when off, every robot keeps its own decoder's answer."
    )
    sketch_size: int | None = _setting(
        None, int, "Numbers in a measurement (even); auto follows clusters.", least=2, most=1024
    )
    decoder: str = _setting(
        "onnx", str, "onnx or torchscript for the shipped model, or a .onnx or .pt file."
    )
    period: float = _setting(
        0.1, float, "Time between a robot's steps.", unit="s", least=0.001, most=60
    )

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            object.__setattr__(self, name, _checked(name, spec, getattr(self, name)))
        if self.sketch_size and self.sketch_size % 2:
            raise InputError(f"sketch_size = {self.sketch_size}, but it must be even")


SPECS: dict[str, Spec] = {setting.name: setting.metadata["spec"] for setting in fields(Settings)}


def _checked(name: str, spec: Spec, value: Any) -> Any:
    """`value` as the spec's type. Numbers may come as text, and floats as integers."""
    if spec.automatic and value in (None, "auto"):
        return None
    if spec.kind in (bool, str):
        if not isinstance(value, spec.kind):
            wanted = "true or false" if spec.kind is bool else "text"
            raise InputError(f"{name} = {value!r}, but it must be {wanted}")
        return value
    try:
        number = spec.kind(str(value))
    except ValueError:
        number = math.nan
    if not (spec.least <= number <= spec.most and number != math.inf):
        wanted = "a whole number" if spec.kind is int else "a number"
        wanted += f" from {spec.least}" + (f" to {spec.most}" if spec.most < math.inf else " up")
        raise InputError(f"{name} = {value}, but it must be {wanted}{', or auto' * spec.automatic}")
    return number
