"""TensorFlow SavedModels."""

import re
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from rrmzoo.exporting.formats import CARD_PATH, DEFAULT, Graph, Loaded
from solvers.errors import InputError

_REACHES_OUTSIDE = re.compile(
    "File|PyFunc|Dataset|Print|Debug|Reader|Writer|Summary|Save|Restore|Checkpoint|Rpc|Remote"
    "|ImmutableConst|Remap|Send|Recv|Collective"
)
"""Operations that touch files, the network or the interpreter."""


def write(graph: Graph, path: Path) -> None:
    """Write a folder with every signature, which needs only TensorFlow to run."""
    module = tf.Module()
    module.weights = [weight.value for weight in graph.weights]
    functions = {name: each.get_concrete_function() for name, each in graph.functions.items()}
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(path), functions, options)
    (path / CARD_PATH).parent.mkdir()
    (path / CARD_PATH).write_text(graph.card, encoding="utf-8")


def _operations(path: Path) -> Iterator[str]:
    """Yield every operation that loading the folder, or calling what it holds, could run."""
    for meta in SavedModel.FromString((path / "saved_model.pb").read_bytes()).meta_graphs:
        library = {f.signature.name: f.node_def for f in meta.graph_def.library.function}
        if not meta.object_graph_def.nodes:
            raise InputError(f"{path} is a TensorFlow 1 model, so rrmzoo.export did not write it.")
        waiting = list(meta.object_graph_def.concrete_functions)
        while waiting:
            for node in library.pop(waiting.pop(), ()):
                yield node.op
                waiting.append(node.op)
                waiting += [f.name for a in node.attr.values() for f in (a.func, *a.list.func)]


def load(path: Path) -> Loaded:
    """Open a folder whose graphs only compute."""
    if not (path / CARD_PATH).is_file():
        raise InputError(f"{path} has no card, so rrmzoo.export did not write it.")
    if found := next(filter(_REACHES_OUTSIDE.search, _operations(path)), None):
        raise InputError(f"{path} holds the operation {found}, and code in a file is never run.")
    loaded = tf.saved_model.load(str(path))

    def run(inputs: dict[str, NDArray]) -> dict[str, NDArray]:
        tensors = {name: tf.constant(array) for name, array in inputs.items()}
        return {name: out.numpy() for name, out in loaded.signatures[DEFAULT](**tensors).items()}

    return (path / CARD_PATH).read_bytes(), run
