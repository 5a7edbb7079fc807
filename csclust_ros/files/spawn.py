"""The spawn layouts of Crazyswarm, Aerostack2 and TurtleBot simulations, as a table."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from yaml import MappingNode, Node, SafeLoader, ScalarNode, SequenceNode

from csclust_ros.errors import InputError
from csclust_ros.files.cells import JOINT
from csclust_ros.files.documents import yaml_loader
from csclust_ros.files.projection import AXES
from csclust_ros.files.table import Table

SPAWN_SUFFIXES = (".yaml", ".yml", ".json")
FLEET_KEYS = ("robots", "crazyflies", "drones")
ID_KEYS = ("id", "name", "model_name")
POSITION_KEYS = ("initial_position", "initialposition", "xyz")


def read_spawn(path: Path) -> Table:
    """The columns id, x, y and z of the robots that are not disabled."""
    # Nodes keep their lines, and their values as written: the id 007 does not become 7.
    with yaml_loader(path) as loader:
        rows = list(_Layout(path, loader).rows())
    if not rows:
        raise InputError(f"{path} has no enabled robot")
    lines, *cells = zip(*rows, strict=True)
    columns = {name: [JOINT.join(c)] for name, c in zip(("id", *AXES), cells, strict=True)}
    return Table(path, columns, np.array(lines), ",")


class _Layout:
    def __init__(self, path: Path, loader: SafeLoader) -> None:
        self._path, self._loader = path, loader

    def rows(self) -> Iterator[tuple[int | str, ...]]:
        for index, (key, entry) in enumerate(self._entries()):
            fields = self._fields(entry)
            if self._is_enabled(fields):
                name = key or _first(fields, ID_KEYS)
                cells = map(self._text, self._position(entry, fields))
                line = (key or entry).start_mark.line + 1
                yield line, self._text(name) if name else str(index), *cells

    def _entries(self) -> list[tuple[Node | None, Node]]:
        fleet = _first(self._fields(self._loader.get_single_node()), FLEET_KEYS)
        if isinstance(fleet, SequenceNode):
            return [(None, entry) for entry in fleet.value]
        if isinstance(fleet, MappingNode):
            self._loader.flatten_mapping(fleet)
            return fleet.value
        raise InputError(f"{self._path} has no list or mapping named {' or '.join(FLEET_KEYS)}")

    def _is_enabled(self, fields: dict[str, Node]) -> bool:
        word = self._text(fields["enabled"]) if "enabled" in fields else "true"
        enabled = (self._loader.bool_values | {"1": True, "0": False}).get(word.lower())
        if enabled is None:
            cause = f"enabled = {word[:40]!r}, but it must be true or false"
            raise self._refuse(fields["enabled"], cause)
        return enabled

    def _position(self, entry: Node, fields: dict[str, Node]) -> list[Node | None]:
        if listed := _first(fields, POSITION_KEYS):
            if not (isinstance(listed, SequenceNode) and len(listed.value) in (2, 3)):
                raise self._refuse(listed, "a position must be a list of x, y and perhaps z")
            return [*listed.value, None][:3]
        position = [_first(fields, (f"{axis}_pose", axis)) for axis in AXES]
        if not any(position):
            wanted = "initial_position, initialPosition, xyz, or x_pose and y_pose"
            raise self._refuse(entry, f"the robot has no {wanted}")
        return position

    def _fields(self, node: Node | None) -> dict[str, Node]:
        if not isinstance(node, MappingNode):
            return {}
        self._loader.flatten_mapping(node)
        return {self._text(key).lower(): value for key, value in node.value}

    def _text(self, node: Node | None) -> str:
        if node is None or node.tag.endswith(":null"):
            return ""
        if not isinstance(node, ScalarNode) or JOINT in node.value:
            raise self._refuse(node, "this must be one number or name")
        return node.value.strip()

    def _refuse(self, node: Node, cause: str) -> InputError:
        return InputError(f"{self._path} line {node.start_mark.line + 1}: {cause}")


def _first(fields: dict[str, Node], keys: tuple[str, ...]) -> Node | None:
    return next((fields[key] for key in keys if key in fields), None)
