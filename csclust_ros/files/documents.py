"""YAML and JSON files, with each fault as one line."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from csclust_ros.errors import InputError
from csclust_ros.files.text import read_text

MAX_YAML_BYTES = 2_000_000


class _Loader(yaml.SafeLoader):
    text_keys: tuple[str, ...] = ()

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuses a repeated key, of which PyYAML would keep the last without a word."""
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} appears twice", key.start_mark)
            seen.add(key.value)
        for key, value in node.value if self.text_keys else ():
            for text in (key, value) if key.value in self.text_keys else (key,):
                if isinstance(text, yaml.ScalarNode) and text.value != "<<":
                    text.tag = self.DEFAULT_SCALAR_TAG
        return node


@contextmanager
def yaml_loader(path: Path, text_keys: tuple[str, ...] = ()) -> Iterator[yaml.SafeLoader]:
    """With `text_keys`, their values and all keys stay text, even `no` or `007`."""
    text = read_text(path, MAX_YAML_BYTES)
    try:
        loader = _Loader(text)
        loader.text_keys = text_keys
        yield loader
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line} is not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def read_yaml(path: Path) -> dict[str, Any]:
    with yaml_loader(path) as loader:
        document = loader.get_single_data()
    if not isinstance(document, dict):
        raise InputError(f"{path} holds no YAML mapping")
    return document


@contextmanager
def checked_json(path: Path, what: str, version: int, limit: int) -> Iterator[dict[str, Any]]:
    """A file that we wrote, of a format up to `version`.

    A fault in using its content says that it is not `what`.
    """
    text = read_text(path, limit)
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
        if not isinstance(document, dict):
            raise ValueError("it holds no JSON object")
        if document["format"] not in range(1, version + 1):
            known = " and ".join(map(str, range(1, version + 1)))
            raise ValueError(f"format = {document['format']!r}, but this release reads {known}")
        yield document
    except KeyError as error:
        raise InputError(f"{path} is not {what}: {error} is missing") from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is not {what}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise ValueError(f"{key} appears twice")
        values[key] = value
    return values
