"""One-shot federated clustering: each client sends one summary, and a server returns a model."""

from csclust_ros.gold.estimators import Gold, GoldClient, GoldServer
from csclust_ros.gold.model import Model
from csclust_ros.gold.splits import non_icd_degree, non_icd_split
from csclust_ros.gold.summary import Summary

__all__ = [
    "Gold",
    "GoldClient",
    "GoldServer",
    "Model",
    "Summary",
    "non_icd_degree",
    "non_icd_split",
]
