"""One-shot federated clustering: each client sends one summary, and a server returns a model."""

from typing import TYPE_CHECKING

from csclust_ros.lazy import lazy_names

__all__ = ["Gold", "GoldClient", "GoldServer", "Model", "Summary"]
__all__ += ["non_icd_degree", "non_icd_split"]

if TYPE_CHECKING:
    from csclust_ros.gold.estimators import Gold, GoldClient, GoldServer
    from csclust_ros.gold.model import Model
    from csclust_ros.gold.splits import non_icd_degree, non_icd_split
    from csclust_ros.gold.summary import Summary
else:
    # Every command reads gold.settings, and most have no use for scikit-learn.
    __getattr__, __dir__ = lazy_names(
        __name__,
        dict.fromkeys(["Gold", "GoldClient", "GoldServer"], ".estimators")
        | dict.fromkeys(["non_icd_degree", "non_icd_split"], ".splits")
        | {"Model": ".model", "Summary": ".summary"},
    )
