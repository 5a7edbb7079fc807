"""What a table lacks of what was asked for, in words for the user."""

from __future__ import annotations

from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import MAX_ORDERED_ROBOTS, TASK_IDS, Orders
from csclust_ros.protocol.table import Basis, Table

OUTGROWN = f"the fleet has outgrown the limit of {MAX_ORDERED_ROBOTS} robots for orders"


def unstaffed(table: Table, orders: Orders) -> list[str]:
    """The names of the tasks that have no team, most important first."""
    staffed = {row.id for row in table.rows}
    return [task.name for number, task in orders.task_by_id.items() if number not in staffed]


def shortfalls(table: Table, orders: Orders, fleet: Fleet, formed: int | None = None) -> list[str]:
    """`formed` is the number of coalitions with members, where that is known."""
    if table.basis is Basis.OUTGROWN:
        return [f"{OUTGROWN}, and keeps its last teams"]
    lacking: dict[int, list[str]] = {}
    for number, skill, robots in table.lacks:
        named = 0 <= skill < len(orders.skills)
        kind = f"with the skill {orders.skills[skill]!r}" if named else "of any kind"
        lacking.setdefault(number, []).append(f"{robots} robot{'s' * (robots > 1)} {kind}")
    lines = [
        (f"task {name!r} is unstaffed: it" if (name := orders.task_name(n)) else f"coalition {n}")
        + f" lacks {' and '.join(kinds)}"
        for n, kinds in lacking.items()
    ]
    wanted = orders.clusters if orders.has_tasks or orders.clusters is not None else fleet.clusters
    formed = sum(row.id < TASK_IDS.start for row in table.rows) if formed is None else formed
    if formed < (wanted or 0):
        cause = "there are no more available robots that no task takes"
        if not orders.bind:
            cause = "the robots that hear each other stand at no more places that can be told apart"
        lines.append(f"clusters = {wanted}, but only {formed} formed: {cause}")
    return lines
