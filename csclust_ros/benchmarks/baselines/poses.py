"""What users would write: each robot broadcasts its pose, and runs k-means on those it hears."""

from __future__ import annotations

import numpy as np

from csclust_ros.benchmarks.baselines.flooding import own_kmeans
from csclust_ros.benchmarks.baselines.links import Links, Outcome

POSE_SCALARS, POSE_BYTES = 10, 76  # a whole PoseStamped, with the robot's id as its frame


def broadcast_poses(points: np.ndarray, clusters: int, links: Links, repeats: int) -> Outcome:
    """Nothing is relayed. A robot keeps each pose that it hears in `repeats` broadcasts."""
    known, each = np.eye(links.robots, dtype=bool), np.ones(links.robots, int)
    for _ in range(repeats):
        heard = links.broadcast(POSE_SCALARS * each, POSE_BYTES * each, with_header=False)
        known |= heard.toarray() > 0
    return own_kmeans(points, points, known, clusters, links)
