"""The trained network as ONNX and TorchScript files that carry their model card."""

from __future__ import annotations

import io
import logging
import warnings
import zipfile
from pathlib import Path

import torch

from csclust_ros.decoding.model_card import CARD_KEY
from csclust_ros.training.recipes import Recipe


def export(recipe: Recipe, onnx_path: Path, script_path: Path) -> None:
    exported, card = recipe.exported(), recipe.card
    network = exported.module.eval()
    example, axes = zip(*exported.inputs.values(), strict=True)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # both exporters warn of their own deprecations
        program = torch.onnx.export(
            network,
            example,
            input_names=list(exported.inputs),
            output_names=exported.outputs,
            dynamic_shapes=axes,
            opset_version=18,
            verbose=False,
        )
        assert program is not None
        for node in program.model.graph:
            node.metadata_props.clear()  # stack traces, with the paths of this machine
        program.model.ir_version = 8  # all that opset 18 needs, so older runtimes load it
        program.model.metadata_props[CARD_KEY] = card.to_json()
        program.save(onnx_path, external_data=False)
        script = io.BytesIO()
        torch.jit.save(torch.jit.script(network), script, {CARD_KEY: card.to_json()})
    with zipfile.ZipFile(script) as full, zipfile.ZipFile(script_path, "w") as lean:
        for member in full.infolist():
            if not member.filename.endswith(".debug_pkl"):  # source paths again
                lean.writestr(zipfile.ZipInfo(member.filename), full.read(member))
