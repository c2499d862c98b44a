"""ONNX files. Only writing one imports TensorFlow."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from rrmzoo.exporting.formats import CARD_KEY, DEFAULT, ExportError, Graph, Loaded, extra_needed

_OPSET = 17
_FATAL = 4
"""The severity from which ONNX Runtime logs; what is less, it raises or gets over."""


def _log1p(graph: Any, node: Any, name: str, args: Any) -> None:
    """Rewrite log1p, which ONNX lacks, as log(1 + x)."""
    one = graph.make_const(f"{node.name}/one", np.array(1.0, np.float32))
    total = graph.make_node("Add", [node.input[0], one.output[0]])
    node.type = "Log"
    graph.replace_inputs(node, total.output)


def write(graph: Graph, path: Path) -> None:
    """Write `serving_default`, with the card in the model's metadata."""
    with extra_needed("onnx"):
        import onnx
        import tf2onnx

    function = graph.functions[DEFAULT]
    proto, _ = tf2onnx.convert.from_function(
        function, function.input_signature, opset=_OPSET, custom_op_handlers={"Log1p": (_log1p, [])}
    )
    if lacking := {node.op_type for node in proto.graph.node if not onnx.defs.has(node.op_type)}:
        raise ExportError(f"ONNX lacks the model's operations {', '.join(sorted(lacking))}")
    onnx.helper.set_model_props(proto, {CARD_KEY: graph.card})
    path.write_bytes(proto.SerializeToString())


def load(path: Path) -> Loaded:
    """Open a file, to run each call on the caller's thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _FATAL
    session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    card = session.get_modelmeta().custom_metadata_map.get(CARD_KEY)
    names = [output.name for output in session.get_outputs()]
    return card, lambda inputs: dict(zip(names, session.run(names, inputs), strict=True))
