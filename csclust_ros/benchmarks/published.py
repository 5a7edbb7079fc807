"""The figures of doi:10.1371/journal.pone.0327396, to set beside ours.

They are means and standard deviations over the runs in the authors' result files, paper_data/ of
github.com/vkpankov/cs_decentralized_clustering at b949470. The order is ARI, NMI, silhouette, Dunn,
Davies-Bouldin, MAE and million scalars, with a dash for what those files lack.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from csclust_ros.benchmarks.figures import Spread


class Published(NamedTuple):
    scenes: int
    metrics: list[Spread]


def _row(scenes: int, text: str) -> Published:
    cells = [[math.nan] if cell == "-" else map(float, cell.split("±")) for cell in text.split()]
    return Published(scenes, [Spread(*cell) for cell in cells])


# Tables 1 and 2, by steps
STEPS = {
    5: _row(30, "0.666±0.080 0.832±0.044 0.444±0.099 - - 18.01±3.55 6.5±0.0"),
    7: _row(30, "0.730±0.083 0.860±0.045 0.505±0.103 - - 14.48±3.28 9.7±0.1"),
    10: _row(30, "0.826±0.082 0.905±0.044 0.590±0.099 - - 9.67±3.74 14.5±0.1"),
    15: _row(30, "0.911±0.074 0.949±0.038 0.669±0.076 - - 5.87±2.09 22.6±0.2"),
    20: _row(30, "0.942±0.060 0.963±0.032 0.689±0.070 - - 4.56±1.63 30.7±0.2"),
    30: _row(30, "0.963±0.039 0.974±0.022 0.707±0.051 - - 3.72±1.00 46.9±0.3"),
}
# Table 3 and Figure 3, by robots
METHOD = {
    1000: _row(
        15, "0.900±0.078 0.940±0.043 0.648±0.075 0.021±0.012 0.511±0.140 5.97±1.67 83.4±0.7"
    ),
    3000: _row(15, "0.938±0.060 0.960±0.030 0.686±0.081 0.013±0.011 0.433±0.145 15.37±3.11 -"),
    5000: _row(15, "0.760±0.069 0.871±0.040 0.531±0.078 0.003±0.002 0.658±0.107 30.08±4.27 -"),
}
BASELINE = {
    1000: _row(
        15, "0.734±0.108 0.877±0.049 0.556±0.098 0.008±0.005 0.672±0.178 11.11±2.54 95.6±1.7"
    ),
    3000: _row(15, "0.488±0.134 0.757±0.073 0.429±0.104 0.003±0.002 0.790±0.123 42.53±14.77 -"),
    5000: _row(15, "0.510±0.149 0.756±0.088 0.438±0.101 0.002±0.001 0.835±0.159 40.62±11.26 -"),
}
CENTRAL = {
    1000: _row(15, "0.994±0.008 0.994±0.007 0.703±0.043 0.053±0.033 0.403±0.051 0.84±0.23 -"),
    3000: _row(15, "0.997±0.004 0.997±0.004 0.729±0.035 0.033±0.015 0.370±0.044 0.91±0.29 -"),
    5000: _row(15, "0.997±0.003 0.997±0.003 0.711±0.031 0.020±0.018 0.395±0.037 0.84±0.29 -"),
}
# Table 4
TRANSFORMER = _row(
    15, "0.662±0.071 0.824±0.046 0.447±0.114 0.007±0.003 0.753±0.199 19.95±1.67 83.1±0.5"
)
# Table 5: 3000 points of GeoLife
GEOLIFE = {
    "method": _row(20, "- - 0.410±0.003 0.003±0.001 0.875±0.004 - 2257.1±5.1"),
    "baseline": _row(20, "- - 0.279±0.043 0.002±0.001 1.111±0.076 - 2026.1±1.4"),
    "central k-means": _row(20, "- - 0.482±0.004 0.004±0.001 0.741±0.005 - -"),
}
# Figure 2, by compression and steps
COMPRESSION = {
    ("14x", 10): _row(30, "- - - - - 10.26±2.48 14.6±0.2"),
    ("14x", 15): _row(30, "- - - - - 8.16±2.92 22.7±0.3"),
    ("14x", 20): _row(30, "- - - - - 7.37±2.18 30.8±0.3"),
    ("14x", 30): _row(30, "- - - - - 5.82±2.11 46.9±0.5"),
    ("14x", 50): _row(30, "- - - - - 6.11±2.63 79.1±0.7"),
    ("7x", 10): _row(30, "- - - - - 14.01±21.68 25.8±0.3"),
    ("7x", 15): _row(30, "- - - - - 6.33±2.22 40.3±0.4"),
    ("7x", 20): _row(30, "- - - - - 4.57±1.85 54.6±0.5"),
    ("7x", 30): _row(30, "- - - - - 4.85±1.87 83.3±0.7"),
    ("7x", 50): _row(30, "- - - - - 3.57±1.36 141.0±1.4"),
}


def of_size(robots: int) -> dict[str, Published]:
    return {
        "method": METHOD[robots],
        "baseline": BASELINE[robots],
        "central k-means": CENTRAL[robots],
    }
