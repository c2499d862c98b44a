"""Running a model over a problem quickly, without `predict`'s overhead."""

import math
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import keras
import numpy as np
from numpy.typing import NDArray

from solvers.problems import Problem

if TYPE_CHECKING:
    from rrmzoo.models.allocation_model import AllocationModel

PIECE_VALUES = 2**18
"""Gains, times the model's `copies`, that go through the network at once."""


def free_shape(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int | None, ...]:
    """Return a batch shape with None on the sample axis and wherever two shapes differ."""
    return (None, *(a if a == b else None for a, b in zip(first[1:], second[1:], strict=True)))


def _trace(model: "AllocationModel") -> Callable[[NDArray], NDArray]:
    if keras.backend.backend() != "tensorflow":
        return model.predict_on_batch
    import tensorflow as tf

    shapes = (model.inputs_for(model.example(size)).shape for size in (3, 4))
    # Threads cost more than they give on graphs of many small operations.
    executor = "SINGLE_THREADED_EXECUTOR"
    graph = tf.function(model.call, autograph=False).get_concrete_function(
        tf.TensorSpec(free_shape(*shapes), tf.float32)
    )

    def forward(x: NDArray) -> NDArray:
        with tf.experimental.function_executor_type(executor):
            return graph(tf.constant(x)).numpy()

    return forward


class Runner:
    """One traced graph for every size, which reads the model's current weights."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._forward: Callable[[NDArray], NDArray] | None = None

    def run(
        self, model: "AllocationModel", problem: Problem, start: int
    ) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        """Yield the samples of each piece of `problem` and the model's fractions for them."""
        with self._lock:
            forward = self._forward = self._forward or _trace(model)
        step = max(1, PIECE_VALUES // (model.copies * math.prod(problem.shape[1:])))
        for rows in problem.pieces(step, start):
            yield rows, forward(model.inputs_at(problem, rows))
