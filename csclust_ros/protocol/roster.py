"""The entries of one round that a robot has heard of. Invariants:

1. Rosters merge by union, so loss, repeats, order and one-way links do no harm.
2. Past MAX_ENTRIES the lowest priorities are kept, which is a uniform sample of the fleet.
3. The digest rises with every change. Rosters with the same robots have the same digest.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from csclust_ros.protocol.orders import MAX_ORDERED_ROBOTS
from csclust_ros.protocol.packet import PAGES, WRAP, Entry

MAX_ENTRIES = MAX_ORDERED_ROBOTS + 1  # the one more shows that a fleet has outgrown its orders


def digest_of(priorities: Iterable[int]) -> int:
    return sum(WRAP - priority for priority in priorities)


class Roster:
    __slots__ = ("_pages", "ceiling", "digest", "entries")

    def __init__(self, own: Entry) -> None:
        self.entries = {own.priority: own}
        self.digest = WRAP - own.priority
        self.ceiling = WRAP  # a higher priority has no room
        self._pages: tuple[int, ...] = ()

    def merge(self, entries: Mapping[int, Entry]) -> list[int]:
        """Returns the priorities that were new."""
        held, ceiling = self.entries, self.ceiling
        news = [priority for priority in entries if priority not in held and priority < ceiling]
        if news:
            for priority in news:
                held[priority] = entries[priority]
            self.digest += WRAP * len(news) - sum(news)
            self._pages = ()
            if len(held) > MAX_ENTRIES:
                self.entries = dict(sorted(held.items())[:MAX_ENTRIES])
                self.digest, self.ceiling = digest_of(self.entries), max(self.entries)
        return news

    @property
    def pages(self) -> tuple[int, ...]:
        """The digest of each page. An entry is on the page of its priority, modulo PAGES."""
        if not self._pages:
            digests = [0] * PAGES
            for priority in self.entries:
                digests[priority % PAGES] += WRAP - priority
            self._pages = tuple(digests)
        return self._pages

    def ahead_of(self, pages: Sequence[int]) -> list[int]:
        """The priorities on each page that holds more here than in a neighbour's `pages`."""
        fuller = [ours > theirs for ours, theirs in zip(self.pages, pages, strict=True)]
        return [p for p in self.entries if fuller[p % PAGES]] if any(fuller) else []

    def is_behind(self, pages: Sequence[int]) -> bool:
        return any(ours < theirs for ours, theirs in zip(self.pages, pages, strict=True))

    def lacks(self, priorities: Iterable[int]) -> bool:
        """Whether one of these is missing although there is room for it."""
        return any(p not in self.entries and p < self.ceiling for p in priorities)
