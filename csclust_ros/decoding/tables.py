"""What a decoder gives for a batch of sketches, in unit coordinates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

FAR = 1e3  # where the centre of an unused slot lies, so that it is never the nearest


@dataclass(slots=True)
class Tables:
    centres: np.ndarray  # (batch, slots, 2)
    shares: np.ndarray  # (batch, slots), of the fleet
    reach: np.ndarray  # (batch,) the groups lie this close to a centre

    @classmethod
    def empty(cls, batch: int, slots: int) -> Tables:
        centres = np.full((batch, slots, 2), FAR, np.float32)
        return cls(centres, np.zeros((batch, slots), np.float32), np.zeros(batch, np.float32))

    @property
    def used(self) -> np.ndarray:
        return self.centres[..., 0] < FAR

    def __setitem__(self, rows: slice, other: Tables) -> None:
        slots = slice(other.shares.shape[1])
        self.centres[rows, slots], self.shares[rows, slots] = other.centres, other.shares
        self.reach[rows] = other.reach


def distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Points (batch, a, 2) and (batch, b, 2) -> (batch, a, b)."""
    across, up = (these[:, :, None, axis] - those[:, None, :, axis] for axis in range(2))
    return np.sqrt(across * across + up * up)
