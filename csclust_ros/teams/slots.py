"""Members claim places round their centre, since a sketch cannot tell a robot its rank.

1. A robot takes the nearest place that no one has claimed; of two claims, the lower id's stands.
2. A place becomes a goal only once it has stood unchallenged for a while.
3. A place is kept until it is lost, or a much nearer one is free.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from csclust_ros.teams.floor import Floor

CLAIM_SECONDS = 0.5  # between repeats
SETTLING_SECONDS = 1.5
CLAIM_LIFETIME_SECONDS = 10.0
MAX_CLAIMS = 4096


@dataclass(frozen=True, slots=True)
class Claim:
    sender: str
    coalition: int
    place: tuple[float, float]  # [m]


class Slots:
    def __init__(self, robot_id: str, spacing: float, tolerance: float) -> None:
        """`tolerance` [m] is how much nearer the centre another place must be."""
        self.claim: Claim | None = None
        self._robot_id, self._spacing, self._tolerance = robot_id, spacing, tolerance
        self._heard: dict[str, tuple[Claim, float]] = {}
        self._claimed_at = self._sent_at = -np.inf

    @property
    def members(self) -> list[str]:
        if self.claim is None:
            return []
        claims = [self.claim, *(claim for claim, _ in self._heard.values())]
        return sorted((c.sender for c in claims if c.coalition == self.claim.coalition), key=_rank)

    def hear(self, claim: Claim, now: float) -> None:
        known = claim.sender in self._heard or len(self._heard) < MAX_CLAIMS
        if known and claim.sender != self._robot_id and np.isfinite(claim.place).all():
            self._heard[claim.sender] = claim, now

    def choose(
        self,
        floor: Floor,
        position: np.ndarray,
        coalition: int,
        centres: dict[int, np.ndarray],
        now: float,
    ) -> None:
        """Keep or change this robot's claim, given an agreed table's centres by id."""
        self._heard = {
            sender: (claim, at)
            for sender, (claim, at) in self._heard.items()
            if now - at < CLAIM_LIFETIME_SECONDS
        }
        others = [claim for claim, _ in self._heard.values()]
        centre, table = centres[coalition], np.array(list(centres.values()))
        free = floor.places(centre, position)[: 200 + 10 * len(others)]
        free = free[~self._clashes(free, others)]
        # A place nearer another centre would make the robot change coalition on arrival.
        at_home = _nearest(free, table) >= np.linalg.norm(free - centre, axis=1) - 1e-9
        best = (free[at_home] if at_home.any() else free)[:1]

        if self.claim is not None:
            held = np.array([self.claim.place])
            stronger = [claim for claim in others if _rank(claim.sender) < _rank(self._robot_id)]
            loss = np.linalg.norm(held - centre) - np.linalg.norm(best - centre, axis=1)
            # A pose that strays into an obstacle reaches nothing, which says nothing of the place.
            reachable = floor.allows(held, position)[0] or not len(best)
            sound = reachable and not self._clashes(held, stronger)[0]
            if sound and (loss <= self._tolerance).all():
                self.claim = Claim(self._robot_id, coalition, self.claim.place)
                return
        self.claim = (
            Claim(self._robot_id, coalition, tuple(best[0].tolist())) if len(best) else None
        )
        self._claimed_at, self._sent_at = now, -np.inf

    def to_send(self, now: float) -> Claim | None:
        if now - self._sent_at < CLAIM_SECONDS:
            return None
        self._sent_at = now
        return self.claim

    def goal(self, now: float) -> tuple[float, float] | None:
        settled = now - self._claimed_at >= SETTLING_SECONDS
        return self.claim.place if self.claim and settled else None

    def _clashes(self, places: np.ndarray, claims: list[Claim]) -> np.ndarray:
        return _nearest(places, np.array([claim.place for claim in claims])) < 0.999 * self._spacing


def _nearest(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    gaps = np.linalg.norm(points[:, None] - others.reshape(-1, 2), axis=2)
    return gaps.min(axis=1, initial=np.inf)


def _rank(robot_id: str) -> tuple[str, str]:
    """Orders r2 before r10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(64), robot_id), robot_id
