"""A folder in which the aggregator keeps serialised messages across restarts."""

from __future__ import annotations

import hashlib
from pathlib import Path

from csclust_ros.files.staging import staged

IDS = "ids.cdr"


class StateFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.write({}, None)  # refuses a folder that cannot be written

    def summaries(self) -> list[bytes]:
        return [path.read_bytes() for path in sorted(self._folder.glob("summary-*.cdr"))]

    def ids(self) -> list[bytes]:
        return [path.read_bytes() for path in self._folder.glob(IDS)]

    def write(self, summaries: dict[str, bytes | None], ids: bytes | None) -> None:
        """`summaries` has the clients that changed, with None for those that have none now."""
        with staged(self._folder) as scratch:
            for client, data in summaries.items():
                # An id comes from the network, so it must not become a path.
                name = f"summary-{hashlib.sha256(client.encode()).hexdigest()[:32]}.cdr"
                if data is None:
                    (self._folder / name).unlink(missing_ok=True)
                else:
                    (scratch / name).write_bytes(data)
            if ids is not None:
                (scratch / IDS).write_bytes(ids)
