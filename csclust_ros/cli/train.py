"""csclust train."""

from __future__ import annotations

from argparse import Namespace

from csclust_ros.errors import InputError
from csclust_ros.files.staging import staged
from csclust_ros.settings import PAPER_CLUSTERS


def train(options: Namespace) -> None:
    try:
        import onnxscript  # noqa: F401  (the export needs it: better to know before training)

        from csclust_ros.training import density, paper, trainer
        from csclust_ros.training.export import export
    except ImportError as error:
        raise InputError(f'train needs {error.name}: pip install ".[train]"') from None
    if options.preset == "paper":
        clusters, learned = options.clusters or PAPER_CLUSTERS, options.matrix != "gaussian"
        recipe = paper.paper_recipe(options.seed, options.steps, clusters, learned)
    elif options.clusters or options.matrix:
        raise InputError("--clusters and --matrix need --preset paper: the default takes any k")
    else:
        recipe = density.density_recipe(options.seed, options.steps)
    with staged(options.out) as folder:
        trainer.train(recipe, options.out / "checkpoint.npz")
        export(recipe, folder / "decoder.onnx", folder / "decoder.pt")
    print(f"Wrote decoder.onnx and decoder.pt to {options.out}")
