"""ONNX files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import tf2onnx
from numpy.typing import NDArray

from rrmzoo.exporting.formats import CARD_KEY
from rrmzoo.exporting.graph import Graph

_OPSET = 17


def _log1p(graph: Any, node: Any, name: str, args: Any) -> None:
    """Rewrite log1p, which ONNX lacks, as log(1 + x)."""
    one = graph.make_const(tf2onnx.utils.make_name("one"), np.array(1.0, np.float32))
    total = graph.make_node("Add", [node.input[0], one.output[0]])
    node.type = "Log"
    graph.replace_inputs(node, total.output)


def write(graph: Graph, path: Path) -> None:
    """Write `serving_default`, with the card in the model's metadata."""
    proto, _ = tf2onnx.convert.from_function(
        graph.function("serving_default"),
        graph.specs("serving_default"),
        opset=_OPSET,
        custom_op_handlers={"Log1p": (_log1p, [])},
    )
    onnx.helper.set_model_props(proto, {CARD_KEY: graph.card})
    path.write_bytes(proto.SerializeToString())


def reload(path: Path) -> Callable[[dict[str, NDArray]], NDArray]:
    """Return a function from the file's inputs to watts, on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(["power"], inputs)[0]
