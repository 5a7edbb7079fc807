"""csclust train."""

from __future__ import annotations

from argparse import Namespace

from csclust_ros.errors import InputError
from csclust_ros.files.staging import staged


def run(options: Namespace) -> None:
    try:
        import onnxscript  # noqa: F401  (the export needs it: better to know before training)

        from csclust_ros.training.export import export
        from csclust_ros.training.trainer import train
    except ImportError as error:
        raise InputError(f'train needs {error.name}: pip install ".[train]"') from None
    with staged(options.out) as folder:
        checkpoint = options.out / "checkpoint.npz"
        trained = train(seed=options.seed, steps=options.steps, checkpoint=checkpoint)
        export(trained.network, trained.card, folder / "decoder.onnx", folder / "decoder.pt")
    print(f"Wrote decoder.onnx and decoder.pt to {options.out}")
