"""LiteRT (`.tflite`) files."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import flatbuffers
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from rrmzoo.exporting import to_savedmodel
from rrmzoo.exporting.formats import CARD_KEY
from rrmzoo.exporting.graph import Graph


def _with_card(content: bytes, card: str) -> bytearray:
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    buffer, entry = schema.BufferT(), schema.MetadataT()
    buffer.data = np.frombuffer(card.encode(), np.uint8)
    entry.name, entry.buffer = CARD_KEY, len(model.buffers)
    model.buffers.append(buffer)
    model.metadata.append(entry)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return builder.Output()


def write(graph: Graph, path: Path) -> None:
    """Write `serving_default` in built-in operations, with the card in the model's metadata."""
    with tempfile.TemporaryDirectory() as folder:
        to_savedmodel.write(graph, Path(folder), ["serving_default"])
        content = tf.lite.TFLiteConverter.from_saved_model(folder).convert()
    path.write_bytes(_with_card(content, graph.card))


def reload(path: Path) -> Callable[[dict[str, NDArray]], NDArray]:
    """Return a function from the file's inputs to watts."""
    runner = Interpreter(model_content=path.read_bytes()).get_signature_runner()
    return lambda inputs: runner(**inputs)["power"]
