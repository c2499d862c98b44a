"""Running a model over a problem quickly, without `predict`'s overhead."""

import math
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import keras
import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.problems import Problem
from solvers.support.parallel import spread

if TYPE_CHECKING:
    from rrmzoo.models.allocation_model import AllocationModel

PIECE_VALUES = 2**18
"""Gains, times the model's `copies`, that go through the network at once."""
_SHARED_VALUES = 2**14
"""From this many on, the pieces are an even number, however many threads there are."""


def free_shape(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int | None, ...]:
    """Return a batch shape with None on the sample axis and wherever two shapes differ."""
    return (None, *(a if a == b else None for a, b in zip(first[1:], second[1:], strict=True)))


def _trace_with_jax(model: "AllocationModel") -> Callable[[NDArray], NDArray]:
    import jax

    compiled = jax.jit(lambda state, x: model.stateless_call(*state, x)[0])

    def forward(x: NDArray) -> NDArray:
        groups = (model.trainable_variables, model.non_trainable_variables)
        return np.asarray(compiled([[weight.value for weight in group] for group in groups], x))

    return forward


def _without_onednn_products(definition: Any) -> Any:
    """Rename batched products to the equal operation that oneDNN leaves alone.

    Its set-up for each small product would otherwise take half of a one-sample call.
    """
    for node in definition.node:
        if node.op == "BatchMatMulV2":
            node.op = "BatchMatMulV3"
            for name in ("Ta", "Tb", "Tout"):
                node.attr[name].type = node.attr["T"].type
            del node.attr["T"]
    return definition


def _trace(model: "AllocationModel") -> Callable[[NDArray], NDArray]:
    if keras.backend.backend() == "jax":
        return _trace_with_jax(model)
    import tensorflow as tf

    shapes = (model.inputs_for(model.example(size)).shape for size in (3, 4))
    # Threads cost more than they give on graphs of many small operations.
    executor = "SINGLE_THREADED_EXECUTOR"
    spec = tf.TensorSpec(free_shape(*shapes), tf.float32)
    traced = tf.function(model.call, autograph=False).get_concrete_function(spec)
    definition = _without_onednn_products(traced.graph.as_graph_def())

    def rebuilt(x: Any) -> Any:
        given = [x, *map(tf.convert_to_tensor, traced.captured_inputs)]
        inputs = {old.name: new for old, new in zip(traced.inputs, given, strict=True)}
        return tf.import_graph_def(definition, inputs, [traced.outputs[0].name])[0]

    graph = tf.function(rebuilt, autograph=False).get_concrete_function(spec)
    call, weights = graph.inference_fn.call_flat, graph.captured_inputs  # skips binding arguments

    def forward(x: NDArray) -> NDArray:
        with tf.experimental.function_executor_type(executor):
            return call(tf.constant(x), *weights)[0].numpy()

    return forward


class Runner:
    """One traced graph for every size, which reads the model's current weights."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._forward: Callable[[NDArray], NDArray] | None = None

    def powers(self, model: "AllocationModel", problem: Problem, start: int) -> FloatArray:
        """Return the model's watts for the samples from `start` on, a piece to each core."""
        with self._lock:
            forward = self._forward = self._forward or _trace(model)
        power = np.empty((len(problem) - start, *problem.power_shape[1:]))

        def work(rows: slice) -> None:
            fraction = forward(model.inputs_at(problem, rows))
            power[rows.start - start : rows.stop - start] = problem[rows].to_watts(fraction)

        values = len(power) * model.copies * math.prod(problem.shape[1:])
        count = 1 if values < _SHARED_VALUES else 2 * math.ceil(values / (2 * PIECE_VALUES))
        spread(work, list(problem.pieces(math.ceil(len(power) / count), start)))
        return power
