"""Turning a trained PyTorch network into the ONNX graph that a model file holds."""

import io
import warnings

import numpy as np
import torch
from torch import nn

from wakeline.errors import require
from wakeline.learning.examples import Inputs

OPSET = 17


def export_onnx(network: nn.Module, inputs: Inputs, *, padded: bool = False) -> bytes:
    """Trace ``network`` on the first rows of ``inputs``; it must return (examples, classes).

    The graph takes any number of examples and, when ``padded``, any number of steps.
    """
    onnx = require("onnx", extra="train")
    sample = tuple(torch.from_numpy(np.array(values[:2])) for values in inputs)
    names = [f"input_{index}" for index in range(len(sample))]
    free_axes = {name: {0: "examples"} for name in [*names, "logits"]}
    if padded:
        free_axes[names[0]][1] = "steps"
    buffer = io.BytesIO()
    network.eval()
    # The tracing exporter is deprecated, but takes a fraction of a second where its successor
    # takes many, and lets a recurrent layer run for any number of steps.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        classes = network(*sample).shape[1]
        torch.onnx.export(
            network,
            sample,
            buffer,  # type: ignore[arg-type]
            input_names=names,
            output_names=["logits"],
            dynamic_axes=free_axes,
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    # Tracing can lose the output's width, which inference reads to allocate its result.
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_value = classes
    return bytes(model.SerializeToString())
