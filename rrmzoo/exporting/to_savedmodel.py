"""TensorFlow SavedModels."""

from collections.abc import Callable, Sequence
from pathlib import Path

import tensorflow as tf
from numpy.typing import NDArray

from rrmzoo.exporting.formats import CARD_PATH
from rrmzoo.exporting.graph import Graph


def write(graph: Graph, path: Path, names: Sequence[str] = ("serving_default", "full")) -> None:
    """Write a folder with the named signatures, which needs only TensorFlow to run."""
    module = tf.Module()
    module.weights = [weight.value for weight in graph.model.weights]
    signatures = {name: graph.function(name).get_concrete_function() for name in names}
    tf.saved_model.save(module, str(path), signatures)
    (path / CARD_PATH).parent.mkdir()
    (path / CARD_PATH).write_text(graph.card, encoding="utf-8")


def reload(path: Path) -> Callable[[dict[str, NDArray]], NDArray]:
    """Return a function from the inputs of `serving_default` to watts."""
    loaded = tf.saved_model.load(str(path))

    def run(inputs: dict[str, NDArray]) -> NDArray:
        tensors = {name: tf.constant(array) for name, array in inputs.items()}
        return loaded.signatures["serving_default"](**tensors)["power"].numpy()

    return run
