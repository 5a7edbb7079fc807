"""Who is in a robot's team, from the entries that it has heard."""

from __future__ import annotations

from collections.abc import Mapping

from csclust_ros.protocol.answer import Decision
from csclust_ros.protocol.packet import Entry
from csclust_ros.protocol.table import NO_COALITION

MAX_NAMED_ROBOTS = 128  # without orders, a larger fleet spares itself the traffic of names


class Teammates:
    """A robot need not hear every entry in every round, so it remembers the last of each."""

    __slots__ = ("_known",)

    def __init__(self) -> None:
        self._known: dict[int, Entry] = {}

    def remember(self, heard: Mapping[int, Entry], counted: frozenset[int]) -> None:
        self._known = self._latest(heard, counted)

    def names(
        self, decided: Decision, heard: Mapping[int, Entry], counted: frozenset[int], own: Entry
    ) -> list[str]:
        """In order of priority, so that all members take the same one for the team's leader."""
        table, entries = decided.table, self._latest(heard, counted)
        if not (table and table.from_roster) or decided.coalition == NO_COALITION:
            return []
        rows = {row.id: index for index, row in enumerate(table.rows)}

        def row_of(place: int, entry: Entry) -> int:
            """A robot that chooses for itself names its coalition in the next round's entry."""
            if place in table.bound or entry.coalition not in rows:
                return table.choose(entry[:2], place, entry.coalition, 0)
            return rows[entry.coalition]

        known = [(place, entries[p]) for place, p in enumerate(sorted(counted)) if p in entries]
        team = [entry.priority for place, entry in known if row_of(place, entry) == decided.row]
        entries[own.priority] = own
        named = (entries.get(priority) for priority in sorted({*team, own.priority}))
        return [entry.name for entry in named if entry and entry.name]

    def _latest(self, heard: Mapping[int, Entry], counted: frozenset[int]) -> dict[int, Entry]:
        latest = {}
        for priority in counted:
            known = self._known.get(priority)
            if entry := heard.get(priority, known):
                name = entry.name or (known.name if known else "")
                latest[priority] = entry if name == entry.name else entry._replace(name=name)
        return latest
