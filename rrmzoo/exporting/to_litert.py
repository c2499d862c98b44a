"""LiteRT (`.tflite`) files. Only writing one imports TensorFlow."""

import contextlib
import re
import tempfile
import threading
from pathlib import Path
from typing import cast

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from rrmzoo.exporting.formats import CARD_KEY, DEFAULT, ExportError, Graph, Loaded
from rrmzoo.quiet import logs_hidden


def _with_card(content: bytes, card: str) -> bytearray:
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    buffer, entry = schema.BufferT(), schema.MetadataT()
    buffer.data = cast(list[int], np.frombuffer(card.encode(), np.uint8))  # packed in bulk
    entry.name, entry.buffer = CARD_KEY, len(model.buffers)
    model.buffers.append(buffer)
    model.metadata.append(entry)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return builder.Output()


def _card(content: bytes) -> bytes | None:
    model = schema.Model.GetRootAs(content)
    for entry in map(model.Metadata, range(model.MetadataLength())):
        if entry.Name() == CARD_KEY.encode():
            return model.Buffers(entry.Buffer()).DataAsNumpy().tobytes()
    return None


def write(graph: Graph, path: Path) -> None:
    """Write `serving_default` in built-in operations, with the card in the model's metadata."""
    import tensorflow as tf

    from rrmzoo.exporting import to_savedmodel

    with tempfile.TemporaryDirectory() as folder:
        to_savedmodel.write(
            graph._replace(functions={DEFAULT: graph.functions[DEFAULT]}), Path(folder)
        )
        try:
            content = tf.lite.TFLiteConverter.from_saved_model(folder).convert()
        except Exception as error:  # its class is not public, and its text runs to pages
            lacking = ", ".join(sorted(set(re.findall(r"'tf\.(\w+)' op", str(error)))))
            half = " in half precision (build the network in float32)" * ("f16>" in str(error))
            raise ExportError(f"LiteRT lacks the model's operations {lacking}{half}") from error
    path.write_bytes(_with_card(content, graph.card))


class _Runtime(threading.local):
    """An interpreter for each thread, which plans its memory anew only when a shape changes."""

    started = False
    """Whether LiteRT has written its one notice of the process."""

    def __init__(self, content: bytes) -> None:
        self._interpreter = Interpreter(model_content=content)
        runner = self._interpreter.get_signature_runner()
        self._inputs = {name: each["index"] for name, each in runner.get_input_details().items()}
        self._outputs = {name: each["index"] for name, each in runner.get_output_details().items()}
        self._shapes: list[tuple[int, ...]] = []

    def __call__(self, inputs: dict[str, NDArray]) -> dict[str, NDArray]:
        interpreter = self._interpreter
        if (shapes := [array.shape for array in inputs.values()]) != self._shapes:
            self._shapes = []
            for name, array in inputs.items():
                interpreter.resize_tensor_input(self._inputs[name], array.shape)
            with contextlib.nullcontext() if _Runtime.started else logs_hidden():
                interpreter.allocate_tensors()
            _Runtime.started = True
            self._shapes = shapes
        for name, array in inputs.items():
            interpreter.set_tensor(self._inputs[name], array)
        interpreter.invoke()
        return {name: interpreter.get_tensor(index) for name, index in self._outputs.items()}


def load(path: Path) -> Loaded:
    """Open a file."""
    content = path.read_bytes()
    runtime = _Runtime(content)  # first, since it verifies the file
    return _card(content), runtime
