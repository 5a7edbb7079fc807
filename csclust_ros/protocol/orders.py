"""What a fleet has been told to do. Robots pass orders on, and the highest `stamp` wins."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import NamedTuple

from csclust_ros.protocol.arena import Point

MAX_TASKS = 64
MAX_SKILLS = 16
MAX_ORDERED_ROBOTS = 1024
AUTO = 0  # as `clusters`: the fleet finds the number
TASK_IDS = range(1_000_000, 10_000_000 - MAX_TASKS)  # a digit longer than those of coalitions
REVISIONS = 2**16  # that the fleet may make of one version before they count as the next
DIGESTS = 2**24

Needs = tuple[tuple[str, int], ...]  # (skill, robots), in order of the skills


class Task(NamedTuple):
    name: str
    at: Point
    robots: int
    needs: Needs = ()


class Held(NamedTuple):
    coalition: int
    centre: Point
    sent: bool  # someone chose this centre, so even a team of one goes there


@dataclass(frozen=True)
class Orders:
    # As they were given:
    clusters: int | None = None  # None leaves it to the setting
    equal_sizes: bool = False
    needs: Needs = ()
    hold: bool = False
    tasks: tuple[Task, ...] = ()
    tasks_from_gold: Task | None = None  # the pattern of those tasks, with no name or place
    # What the fleet adds:
    found: tuple[Task, ...] = ()  # at GOLD's clusters
    held: tuple[Held, ...] = ()
    frozen: bool = False  # the hold has begun, and `held` has every centre
    serial: int = 0  # the version times REVISIONS, plus the fleet's own revisions
    formation: int = 0  # the version that last had the teams formed afresh
    request: int = 0  # the id of the message behind this version

    @property
    def version(self) -> int:
        return self.serial // REVISIONS

    @cached_property
    def packed(self) -> bytes:
        return json.dumps(astuple(self), ensure_ascii=False, separators=(",", ":")).encode()

    @cached_property
    def stamp(self) -> int:
        """0 for no orders. Otherwise it rises with the serial, and a digest breaks ties."""
        return self.serial * DIGESTS + (zlib.crc32(self.packed) % DIGESTS | 1) * (self != Orders())

    @cached_property
    def bind(self) -> bool:
        """Whether they ask for anything. If not, coalitions are as without orders."""
        shaped = self.clusters is not None or self.equal_sizes or bool(self.needs)
        return shaped or self.hold or self.has_tasks

    @property
    def has_tasks(self) -> bool:
        return bool(self.tasks or self.tasks_from_gold)

    @cached_property
    def skills(self) -> tuple[str, ...]:
        """All that they name. A robot's entry has a bit for each."""
        tasks = [*self.tasks, *filter(None, [self.tasks_from_gold])]
        named = [*self.needs, *(need for task in tasks for need in task.needs)]
        return tuple(sorted({skill for skill, _ in named}))

    @cached_property
    def task_by_id(self) -> dict[int, Task]:
        """Most important first. An id follows from the name, so it outlasts orders and leaders."""
        tasks: dict[int, Task] = {}
        for task in (*self.tasks, *self.found):
            number = TASK_IDS[zlib.crc32(task.name.encode()) % len(TASK_IDS)]
            while number in tasks:
                number += 1
            tasks[number] = task
        return tasks

    @cached_property
    def sites(self) -> dict[int, Point]:
        """The centres that they fix, by id."""
        held = {held.coalition: held.centre for held in self.held}
        return held | {number: task.at for number, task in self.task_by_id.items()}

    def task_name(self, number: int) -> str:
        """Empty if the coalition with this id has no task."""
        return self.task_by_id[number].name if number in self.task_by_id else ""

    def skill_bits(self, skills: frozenset[str]) -> int:
        return sum(1 << bit for bit, skill in enumerate(self.skills) if skill in skills)

    def frozen_at(self, centres: Iterable[tuple[int, Point]]) -> Orders:
        """The revision that holds these centres, by id. Itself, if it already does or need not."""
        if not self.hold:
            return self
        sent = {held.coalition for held in self.held if held.sent}
        held = tuple(sorted(Held(n, at, n in sent) for n, at in centres if n < TASK_IDS.start))
        if self.frozen and {h.coalition for h in held} <= self.sites.keys():
            return self
        return replace(self, held=held, frozen=True, serial=self.serial + 1)


NO_ORDERS = Orders()


def newest(orders: Iterable[Orders]) -> Orders:
    return max(orders, key=lambda each: each.stamp)
