"""Coalitions for robot fleets, formed without a server from compressed positions."""

from importlib import import_module
from typing import TYPE_CHECKING

# Finds the generated msg/ when a checkout shadows the installed package.
__path__ = __import__("pkgutil").extend_path(__path__, __name__)
__version__ = "0.1.0"
__all__ = ["Clustering", "Coalition", "InputError", "Robot", "Status", "cluster", "track"]
__all__ += ["Gold", "GoldClient", "GoldServer"]

if TYPE_CHECKING:
    from csclust_ros.api import Clustering, Coalition, InputError, Robot, Status, cluster, track
    from csclust_ros.gold import Gold, GoldClient, GoldServer
else:
    # On first use, since the command and the messages import this file and need none of it.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(
            import_module(".gold" if name.startswith("Gold") else ".api", __name__), name
        )

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
