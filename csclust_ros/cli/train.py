"""csclust train."""

from __future__ import annotations

from argparse import Namespace

from csclust_ros.errors import InputError
from csclust_ros.files.staging import staged


def train(options: Namespace) -> None:
    try:
        import onnxscript  # noqa: F401  (the export needs it: better to know before training)

        from csclust_ros.training import trainer
        from csclust_ros.training.export import export
    except ImportError as error:
        raise InputError(f'train needs {error.name}: pip install ".[train]"') from None
    with staged(options.out) as folder:
        checkpoint = options.out / "checkpoint.npz"
        trained = trainer.train(seed=options.seed, steps=options.steps, checkpoint=checkpoint)
        export(trained.network, trained.card, folder / "decoder.onnx", folder / "decoder.pt")
    print(f"Wrote decoder.onnx and decoder.pt to {options.out}")
