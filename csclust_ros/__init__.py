"""Coalitions for robot fleets, formed without a server from compressed positions."""

from typing import TYPE_CHECKING

from csclust_ros.lazy import lazy_names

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
    __getattr__, __dir__ = lazy_names(
        __name__, {name: ".gold" if name.startswith("Gold") else ".api" for name in __all__}
    )
