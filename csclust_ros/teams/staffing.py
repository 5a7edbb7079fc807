"""Which tasks get a team, and which robots serve in each.

A task has a *role* for each skill that it needs, and one that anyone can fill for the rest. Whether
roles can be filled is a maximum flow, and who fills them is an assignment.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from csclust_ros.protocol.orders import Needs, Orders
from csclust_ros.protocol.table import ANY_SKILL, NO_COALITION, Lack


class Role(NamedTuple):
    skill: int  # its index in the orders' skills, or ANY_SKILL
    robots: int
    able: np.ndarray  # (robots,) who could fill it


def roles_of(needs: Needs, robots: int, orders: Orders, skills: np.ndarray) -> list[Role]:
    """For a team of at least `robots`. `skills` (n,) are the bits of each candidate."""
    bits = [(orders.skills.index(skill), count) for skill, count in needs]
    roles = [Role(bit, count, skills >> bit & 1 > 0) for bit, count in bits]
    rest = robots - sum(count for _, count in needs)
    return roles + [Role(ANY_SKILL, rest, np.ones(len(skills), bool))] * (rest > 0)


def unfilled(roles: Sequence[Role]) -> int:
    """How many robots these roles lack at best, if each robot fills only one."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import maximum_flow

    if not (roles and len(roles[0].able)):
        return sum(role.robots for role in roles)
    # Robots that could fill the same roles are one node, which keeps the network small.
    able = np.packbits([role.able for role in roles], axis=0)
    kinds, supply = np.unique(able, axis=1, return_counts=True)
    role, kind = np.nonzero(np.unpackbits(kinds, axis=0))
    demand, first_role = [r.robots for r in roles], 2 + len(supply)
    kind_nodes, role_nodes = 2 + np.arange(len(supply)), first_role + np.arange(len(roles))
    tails = np.r_[0 * kind_nodes, kind_nodes[kind], role_nodes]  # 0 is the source, and 1 the sink
    heads = np.r_[kind_nodes, role_nodes[role], 0 * role_nodes + 1]
    capacities = np.r_[supply, supply[kind], demand].astype(np.int32)
    network = csr_matrix((capacities, (tails, heads)), (first_role + len(roles),) * 2)
    return sum(demand) - int(maximum_flow(network, 0, 1).flow_value)


def lacks_of(number: int, roles: Sequence[Role], before: Sequence[Role] = ()) -> list[Lack]:
    """What the team with this id lacks, once the roles `before` its own are filled."""
    if not unfilled([*before, *roles]):
        return []
    missing = np.diff([0, *(unfilled([*before, *roles[: n + 1]]) for n in range(len(roles)))])
    return [Lack(number, r.skill, int(m)) for r, m in zip(roles, missing, strict=True) if m]


def staff(
    orders: Orders, travel: np.ndarray, skills: np.ndarray, kept: np.ndarray
) -> tuple[np.ndarray, list[Lack]]:
    """Each robot's task, as its id or NO_COALITION, and what the unstaffed ones lack.

    `travel` (tasks, n) is infinite where there is no path. `kept` (n,) is the id of the team that
    a robot should stay in, or negative. As few as possible are moved, and then travel is least.
    """
    from scipy.optimize import linear_sum_assignment

    staffed: list[Role] = []
    lacks: list[Lack] = []
    seats, costs = [], []
    change = (len(skills) + 1) * (travel[np.isfinite(travel)].max(initial=0) or 1)
    for (number, task), ways in zip(orders.task_by_id.items(), travel, strict=True):
        roles = roles_of(task.needs, task.robots, orders, skills)
        roles = [role._replace(able=role.able & np.isfinite(ways)) for role in roles]
        if missing := lacks_of(number, roles, staffed):
            lacks += missing
            continue
        staffed += roles
        in_coalition = (kept >= 0) & ~np.isin(kept, list(orders.task_by_id))
        cost = ways + change * (in_coalition.astype(int) - (kept == number))
        for role in roles:
            seats += [number] * role.robots
            costs += [np.where(role.able, cost, np.inf)] * role.robots
    tasks = np.full(len(skills), NO_COALITION)
    if seats:
        tasks[linear_sum_assignment(np.array(costs))[1]] = seats
    return tasks, lacks
