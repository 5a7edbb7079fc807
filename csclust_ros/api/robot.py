"""One robot, for a caller who has a transport of their own."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral

from numpy.typing import ArrayLike

from csclust_ros.api.inputs import (
    SEED,
    AnyOrders,
    Setup,
    checked_flag,
    checked_orders,
    checked_skills,
)
from csclust_ros.errors import InputError
from csclust_ros.files.setting_up import fleet_on
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.endpoint import Endpoint
from csclust_ros.protocol.order_format import parse_clusters, parse_point
from csclust_ros.protocol.packet import check_id
from csclust_ros.protocol.shortfalls import unstaffed
from csclust_ros.protocol.table import FREE
from csclust_ros.teams.assembly import make_robots
from csclust_ros.teams.ordering import Request, check_goals, check_orders, give, with_gold

log = logging.getLogger("csclust_ros.api")


@dataclass(frozen=True, slots=True)
class Coalition:
    id: int
    centre: tuple[float, ...]  # in the positions' units
    share: float  # [0..1] its part of the fleet
    task: str = ""


class Robot:
    """One robot's side of the protocol, over any transport. It has no socket, clock or thread.

    `name` is unique in the fleet, and `arena` and the other settings are the same on all robots.
    Leave `seed` out on a real robot: whoever knows it can undo the blur.
    """

    def __init__(
        self,
        name: str,
        *,
        arena: ArrayLike | None = None,
        clusters: int | None = None,
        seed: int | None = None,
        orders: AnyOrders = None,
        skills: Iterable[str] = (),
        available: bool = True,
        goals: bool = False,
        **settings: object,
    ) -> None:
        self._setup = setup = Setup(clusters, arena, orders, settings)
        if not isinstance(name, str):
            raise InputError(f"name = {name!r}, but it must be text")
        check_id(name)
        if setup.arena is None:
            raise InputError(
                "arena is required without map_file: a robot cannot know where the others are"
            )
        if seed is not None:  # robots that were given one seed must still draw different priorities
            seed = int.from_bytes(name.encode(), "big") << 64 | SEED.checked("seed", seed)
        fleet = fleet_on(setup.floor_map, setup.settings, setup.arena)
        check_orders(setup.orders, fleet, 1)
        (self._robot,) = make_robots(fleet, [name], seed, orders=setup.orders)
        self._endpoint = Endpoint(self._robot)
        self._warned: list[str] = []
        self.skills, self.available, self.goals = skills, available, goals

    def step(self, position: ArrayLike | None, heard: Iterable[bytes] = ()) -> bytes | None:
        """Take in the packets heard since the last step, and return one to broadcast, if any.

        `position` is (x, y), or None while it is unknown. Call this at about the same rate on all
        robots. A bad packet is dropped and counted, and the robot's own are ignored.
        """
        point = None if position is None else self._setup.point(position)
        sent = self._endpoint.step(point, _datagrams(heard))
        lines, shortfalls = self._robot.filter.take_complaints(), self._endpoint.shortfalls()
        lines += [line for line in shortfalls if line not in self._warned]
        self._warned = shortfalls
        for line in lines:
            log.warning("%s: %s", self._robot.name, line)
        return sent

    def order(
        self,
        orders: AnyOrders = None,
        *,
        clusters: int | str | None = None,
        hold: bool = False,
        reform: bool = False,
        send: tuple[int | str, float, float] | None = None,
    ) -> None:
        """Give the whole fleet orders through this robot, as `csclust order` does.

        `orders` replace the fleet's, and the keywords amend them. `send` is (coalition, x, y).
        """
        if not (send is None or (isinstance(send, (tuple, list)) and send)):
            raise InputError("send must be (coalition, x, y)")
        request = Request(
            orders=None if orders is None else checked_orders(orders),
            clusters=parse_clusters(clusters),
            hold=checked_flag("hold", hold),
            reform=checked_flag("reform", reform),
            send=(str(send[0]), parse_point("the place in send", send[1:])) if send else None,
        )
        give(request, self._robot)

    def tell_gold(self, centres: Mapping[int, ArrayLike]) -> None:
        """For orders with `tasks_from_gold`: each cluster's (x, y) by its id, largest first."""
        if not self._robot.orders.tasks_from_gold:
            raise InputError("the fleet's orders have no tasks_from_gold")
        if not (isinstance(centres, Mapping) and all(isinstance(n, Integral) for n in centres)):
            raise InputError("centres must map each cluster's id, a whole number, to its (x, y)")
        sites = [(int(n), parse_point(f"centres[{n}]", centre)) for n, centre in centres.items()]
        self._robot.orders = with_gold(self._robot.orders, sites, self._robot.fleet)

    @property
    def skills(self) -> Iterable[str]:
        return self._robot.member.skills

    @skills.setter
    def skills(self, skills: Iterable[str]) -> None:
        self._robot.member.skills = checked_skills(skills)

    @property
    def available(self) -> bool:
        return self._robot.member.available

    @available.setter
    def available(self, available: bool) -> None:
        self._robot.member.available = checked_flag("available", available)

    @property
    def goals(self) -> bool:
        """Whether the robot asks the fleet for a `goal`."""
        return self._robot.member.drives

    @goals.setter
    def goals(self, goals: bool) -> None:
        if drives := checked_flag("goals", goals):
            check_goals(self._robot.fleet)
        self._robot.member.drives = drives

    @property
    def goal(self) -> tuple[float, float] | None:
        """Where the robot is to drive. It stays the same while the robot is in its team."""
        return self._robot.decision().goal

    @property
    def members(self) -> list[str]:
        """The names in its team, its own included. The first is the team's leader."""
        return self._robot.teammates()

    @property
    def unstaffed(self) -> list[str]:
        """The tasks that have no team."""
        decided = self._robot.decision()
        return unstaffed(decided.table, decided.orders) if decided.table else []

    @property
    def status(self) -> Status:
        """Ids match those of other robots only while this is AGREED."""
        return self._robot.decision().status

    @property
    def coalition(self) -> Coalition | None:
        """The one that this robot has joined; None while it is in none."""
        decided = self._robot.decision()
        return None if decided.row == FREE else self.coalitions[decided.row]

    @property
    def coalitions(self) -> list[Coalition]:
        """The robot's whole table."""
        decided = self._robot.decision()
        if (table := decided.table) is None:
            return []
        rows = zip(
            table.rows, self._setup.states(table.centres).tolist(), table.shares, strict=True
        )
        return [
            Coalition(row.id, tuple(centre), share, decided.orders.task_name(row.id))
            for row, centre, share in rows
        ]

    @property
    def neighbours(self) -> dict[str, float]:
        """The peers heard lately, each with the share of its packets that never came."""
        return self._endpoint.neighbours()

    @property
    def dropped(self) -> dict[str, int]:
        """How many packets were dropped, by cause."""
        return dict(self._robot.filter.dropped)


def _datagrams(heard: Iterable[bytes]) -> list[bytes]:
    try:
        return [memoryview(datagram).tobytes() for datagram in heard]
    except TypeError:
        raise InputError("heard must be a list of packets, each of them bytes") from None
