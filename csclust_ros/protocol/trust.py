"""Which leaders a robot follows, and which calls into a newer round. Faulty peers lose both."""

from __future__ import annotations

from csclust_ros.protocol.timing import CALL_STEPS

MAX_DISTRUSTED = 8  # leaders: more deaf robots than this, all of low priority, are not expected
MAX_CALLERS = 64  # a bound on memory; a sound fleet needs one or two


class Trust:
    __slots__ = ("_callers", "_failed", "distrusted")

    def __init__(self) -> None:
        self.distrusted: tuple[int, ...] = ()  # leaders that the robot does not follow
        self._failed: int | None = None  # the leader of the last round, if that gave no table
        self._callers: tuple[int, ...] = ()  # peers that it has followed since it last rested

    def heeds(self, caller: int, age: int) -> bool:
        """In a round of this age. A peer that called again and again would let no round finish."""
        return age >= CALL_STEPS * (2 ** self._callers.count(caller) - 1)

    def note_call(self, caller: int) -> None:
        self._callers = (*self._callers[1 - MAX_CALLERS :], caller)

    def note_rest(self) -> None:
        self._callers = ()

    def note_round(self, failed: int | None) -> None:
        """A leader that has `failed` twice running may be heard but deaf, and fail for ever."""
        if failed is not None and failed == self._failed:
            self.distrusted = (*self.distrusted[1 - MAX_DISTRUSTED :], failed)
        self._failed = failed

    def forgive(self, leader: int) -> None:
        self.distrusted = tuple(other for other in self.distrusted if other != leader)
