"""The summaries that an aggregator holds. Invariants:

1. A client counts once, with its newest summary, however often and in whatever order they come.
2. Time arrives only as `now`, in seconds of the aggregator's clock.
3. A summary that is refused changes nothing.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from csclust_ros.errors import BadPacket
from csclust_ros.gold.summary import Summary

MAX_CLIENTS = 5000
MAX_VALUES = 20_000_000  # means, of all clients together
EARLIER_BOOTS = 8


@dataclass(slots=True)
class _Entry:
    boot: int
    sequence: int
    summary: Summary | None
    heard_at: float
    # For each earlier boot, its highest sequence, and whether it has spoken since it was replaced.
    earlier: dict[int, tuple[int, bool]] = field(default_factory=dict)


class Ledger:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        self._values = 0

    def offer(
        self, client: str, boot: int, sequence: int, summary: Summary | None, now: float
    ) -> bool:
        """Whether this changes what is held. None withdraws the client's summary."""
        held = self._entries.get(client)
        if held and boot == held.boot and sequence <= held.sequence:
            return False
        if held and boot in held.earlier:
            # One late message is an echo. A second new one shows that this boot still runs.
            highest, spoke = held.earlier[boot]
            if sequence <= highest:
                return False
            if not spoke:
                held.earlier[boot] = sequence, True
                return False
        if held is None and len(self._entries) >= MAX_CLIENTS:
            self._entries = {name: e for name, e in self._entries.items() if e.summary}
        values = self._values + _size(summary) - _size(held.summary if held else None)
        if values > MAX_VALUES or (held is None and len(self._entries) >= MAX_CLIENTS):
            raise BadPacket("the aggregator is full", client)
        earlier = held.earlier if held else {}
        if held and boot != held.boot:
            earlier.pop(boot, None)
            earlier = dict([*earlier.items(), (held.boot, (held.sequence, False))][-EARLIER_BOOTS:])
        self._entries[client], self._values = _Entry(boot, sequence, summary, now, earlier), values
        return _content(summary) != _content(held.summary if held else None)

    def has_other_boot(self, client: str, boot: int) -> bool:
        return client in self._entries and self._entries[client].boot != boot

    def expire(self, now: float, timeout: float) -> list[str]:
        """Drop the summaries that are older than this, and say whose."""
        expired = []
        for client, entry in self._entries.items():
            entry.heard_at = min(entry.heard_at, now)  # simulated time may jump back
            if entry.summary and now - entry.heard_at > timeout:
                self._values -= _size(entry.summary)
                entry.summary = None
                expired.append(client)
        return expired

    def agreeing(self) -> tuple[dict[str, Summary], list[str]]:
        """The summaries with the columns that most clients have, by id, and the other clients."""
        held = {name: e.summary for name, e in self._entries.items() if e.summary}
        layouts = {name: summary.layout for name, summary in held.items()}
        # A tie goes to the columns that were heard first, so one newcomer displaces no one.
        commonest = [layout for layout, _ in Counter(layouts.values()).most_common(1)]
        chosen = {name: held[name] for name in sorted(held) if layouts[name] in commonest}
        return chosen, sorted(held.keys() - chosen.keys())


def _content(summary: Summary | None) -> object:
    if summary is None:
        return None
    arrays = summary.metric, summary.counts, summary.means, summary.variances
    return summary.columns, [array.tobytes() for array in arrays]


def _size(summary: Summary | None) -> int:
    return summary.means.size if summary else 0
