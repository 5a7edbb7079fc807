"""A decoder ablation, beside the paper's Table 4. One robot decodes, and its table labels all."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.benchmarks import published
from csclust_ros.benchmarks.comparison import Comparison
from csclust_ros.benchmarks.figures import Bench, Curve, Panel, Plot, Result
from csclust_ros.benchmarks.methods import ARI, AS_PUBLISHED, MAE, METRICS, ONE_DECODER

DECODERS = (
    ONE_DECODER.but("Fourier, network and refinement"),
    ONE_DECODER.but("Fourier, network alone", refined=False),
    ONE_DECODER.but("Fourier, L1", decoder="l1"),
    AS_PUBLISHED.but("Learned matrix, MLP"),
    AS_PUBLISHED.but("Gaussian matrix, L1", decoder="l1"),
)


def figures(bench: Bench) -> Iterator[Result]:
    comparison = Comparison(bench, 8)
    exact = [m.but(f"{m.name}, exact mean", exact=True, blur=0) for m in DECODERS]
    yield from comparison.tables(
        "decoders",
        "Measurements and decoders, on one robot's estimate and on the exact mean.",
        [*DECODERS, *([] if bench.quick else exact)],
        {"MLP": published.METHOD[1000], "Transformer": published.TRANSFORMER},
        reference=DECODERS[0],
    )
    panels = []
    for metric in (ARI, MAE):
        curves = [Curve(m.name, comparison.by_traffic([m], metric), m.name) for m in DECODERS]
        panels.append(Panel("Million scalars", METRICS[metric], curves, "x"))
    yield Plot("decoders", "Decoders, on one robot's estimate", panels)
