"""An argument parser whose refusals are one line that names the cause."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn

from csclust_ros.errors import InputError
from csclust_ros.settings import Spec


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


def _checker(name: str, spec: Spec) -> Callable[[str], Any]:
    def check(text: str) -> Any:
        try:
            return spec.checked(name, text)
        except InputError as error:  # argparse would replace a ValueError's message with its own
            raise argparse.ArgumentTypeError(str(error).removeprefix(f"{name} = ")) from None

    return check
