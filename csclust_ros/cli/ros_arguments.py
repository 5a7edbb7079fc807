"""ROS arguments with our settings' values as text, which every setting accepts.

rcl refuses a list such as [0, 0, 20.5, 20]. And where a later value has another type than an
earlier one, as a list after `auto` has, it keeps both, and the node may get the earlier.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from csclust_ros.files.documents import yaml_loader
from csclust_ros.gold.settings import GoldSettings
from csclust_ros.settings import RobotSettings

NAMES = {
    name
    for name, spec in (RobotSettings.specs() | GoldSettings.specs()).items()
    if spec.kind is not bool
}
TEXT_TAG = yaml.SafeLoader.DEFAULT_SCALAR_TAG


@contextmanager
def as_text(ros_args: Sequence[str]) -> Iterator[list[str]]:
    words = list(ros_args)
    with ExitStack() as stack:
        for index, (flag, word) in enumerate(pairwise(ros_args), 1):
            if flag == "--params-file":
                folder = Path(stack.enter_context(TemporaryDirectory(prefix="csclust-")))
                words[index] = str(_rewritten(Path(word), folder))
            elif flag in ("-p", "--param"):
                name, _, value = word.partition(":=")
                with suppress(yaml.YAMLError):  # rcl says what is wrong with it
                    if name.rpartition(":")[2] in NAMES and (text := _text(yaml.compose(value))):
                        words[index] = f"{name}:={yaml.serialize(text, width=10**9).strip()}"
        yield words


def _rewritten(path: Path, folder: Path) -> Path:
    """A copy of the same name, so that rcl's messages still make sense."""
    with yaml_loader(path) as loader:
        document = loader.get_single_node()
        if document is None:
            return path
        _quote(document, set())
    (folder / path.name).write_text(yaml.serialize(document))
    return folder / path.name


def _quote(node: yaml.Node, seen: set[int]) -> None:
    if isinstance(node, yaml.MappingNode) and id(node) not in seen:
        seen.add(id(node))
        for place, (key, value) in enumerate(node.value):
            if str(key.value) in NAMES and (text := _text(value)):
                node.value[place] = key, text
            _quote(value, seen)


def _text(node: yaml.Node | None) -> yaml.ScalarNode | None:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    texts = [item.value for item in items if isinstance(item, yaml.ScalarNode)]
    return (
        yaml.ScalarNode(TEXT_TAG, ",".join(texts), style='"') if len(texts) == len(items) else None
    )
