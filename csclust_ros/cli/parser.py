"""An argument parser whose refusals are one line that names the cause."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from csclust_ros.errors import InputError
from csclust_ros.settings import Checked, Spec


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # also -1e5, as Python 3.14 does

    def error(self, message: str) -> NoReturn:
        raise InputError(message)

    def add_number(
        self, name: str, default: float | None, bounds: tuple[float, float], metavar: str, doc: str
    ) -> argparse.Action:
        """An option within `bounds`, which are whole numbers for a whole number."""
        spec = Spec(0, type(bounds[0]), doc, least=bounds[0], most=bounds[1])
        doc += "" if default is None else f" Default: {default}."
        return self.add_argument(
            name, type=_checker(name, spec), default=default, metavar=metavar, help=doc
        )

    def add_settings(self, kind: type[Checked], names: Iterable[str] = ()) -> list[argparse.Action]:
        """An option for each of these settings, or for all. `given_settings` collects them."""
        shapes: dict[type, dict[str, Any]] = {
            bool: {"action": argparse.BooleanOptionalAction},
            tuple: {"nargs": 4, "metavar": ("XMIN", "YMIN", "XMAX", "YMAX")},
        }
        actions = []
        for name in names or kind.specs():
            spec = kind.specs()[name]
            shown = "auto" if spec.default is None else spec.default
            doc = spec.description + (f" Default: {shown}." if shown != "" else "")
            option = f"--{name.replace('_', '-')}"
            actions.append(self.add_argument(option, help=doc, **shapes.get(spec.kind, {})))
        return actions


def given_settings(
    options: argparse.Namespace, kind: type[Checked], names: Iterable[str] = ()
) -> dict[str, Any]:
    values = {name: getattr(options, name, None) for name in names or kind.specs()}
    return {name: value for name, value in values.items() if value is not None}


def _checker(name: str, spec: Spec) -> Callable[[str], Any]:
    def check(text: str) -> Any:
        try:
            return spec.checked(name, text)
        except InputError as error:  # argparse would replace a ValueError's message with its own
            raise argparse.ArgumentTypeError(str(error).removeprefix(f"{name} = ")) from None

    return check
