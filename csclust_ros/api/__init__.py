"""What `import csclust_ros` offers. It checks the caller's input; lower layers do the rest."""

from csclust_ros.api.batch import Clustering, cluster, track
from csclust_ros.api.robot import Coalition, Robot
from csclust_ros.errors import InputError
from csclust_ros.protocol.answer import Status

__all__ = ["Clustering", "Coalition", "InputError", "Robot", "Status", "cluster", "track"]
