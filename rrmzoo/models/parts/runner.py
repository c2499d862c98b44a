"""Running a model over a problem quickly, without `predict`'s overhead."""

import math
import os
import threading
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from rrmzoo.models.parts.lean import lean
from rrmzoo.models.parts.precision import float32
from solvers.problems import Problem
from solvers.support.memory import require_memory
from solvers.support.parallel import THREADS, spread

PIECE_VALUES = 2**18
"""Gains, times the model's `copies`, that go through the network at once."""
BYTES_A_VALUE = 40
"""About what each of those takes on its way."""
_SHARED_VALUES = 2**14
"""From this many on, the pieces are an even number, however many threads there are."""

_owner: int | None = None
"""The process in which the backend started its threads."""


def refuse_forked() -> None:
    """Raise in a process that was forked from one with a model: the backend would hang there."""
    global _owner
    _owner = _owner or os.getpid()
    if _owner != os.getpid():
        raise RuntimeError(
            f"{keras.backend.backend()} cannot run in a process that was forked after it started; "
            'make workers with multiprocessing.get_context("spawn").'
        )


def free_shape(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int | None, ...]:
    """Return a batch shape with None on the sample axis and wherever two shapes differ."""
    return (None, *(a if a == b else None for a, b in zip(first[1:], second[1:], strict=True)))


def _trace_with_jax(model: Any, small: bool) -> Callable[[NDArray], NDArray]:
    import jax

    @jax.jit
    @float32()
    @lean(small)
    def compiled(state: list, x: NDArray) -> Any:
        return model.stateless_call(*state, x)[0]

    def forward(x: NDArray) -> NDArray:
        groups = (model.trainable_variables, model.non_trainable_variables)
        return np.asarray(compiled([[weight.value for weight in group] for group in groups], x))

    return forward


@float32()
def _trace(model: Any, kind: type[Problem], small: bool) -> Callable[[NDArray], NDArray]:
    if keras.backend.backend() == "jax":
        return _trace_with_jax(model, small)
    import tensorflow as tf

    shapes = (model.inputs_at(model.example(size, kind), slice(0, 1)).shape for size in (3, 4))
    spec = tf.TensorSpec(free_shape(*shapes), tf.float32)

    @tf.function(autograph=False)
    def by_shape(x: Any) -> Any:  # given a decorated method, TensorFlow would misbind every call
        with float32(), lean(small):
            return model.call(x)

    graph = by_shape.get_concrete_function(spec)
    # A form may pack into more axes than the example's, as OFDMA's does with weights.
    return lambda x: (graph if x.ndim == spec.shape.rank else by_shape)(tf.constant(x)).numpy()


class Runner:
    """One traced graph for a kind of problem at every size, which reads the current weights."""

    def __init__(self, model: Any) -> None:
        self._model, self._lock = model, threading.Lock()
        self._graphs: dict[tuple[type[Problem], bool], Callable[[NDArray], NDArray]] = {}

    def powers(self, problem: Problem, start: int = 0) -> NDArray:
        """Return the batched allocation for the samples from `start` on, a piece to each core.

        Unlike `allocate`, it does not ask whether the model serves the problem.
        """
        refuse_forked()
        model, samples = self._model, len(problem) - start
        values = model.copies * math.prod(problem.shape[1:])
        job = f"{model.name} on {problem!r}"
        require_memory(BYTES_A_VALUE * values * min(THREADS, samples), job, "use solve")
        key = model.trainable_scope.kind_of(problem), model.is_lean(problem.demands)
        with self._lock:
            forward = self._graphs[key] = self._graphs.get(key) or _trace(model, *key)
        power = np.empty((samples, *problem.power_shape[1:]), problem.dtype)

        def work(rows: slice) -> None:
            fraction = forward(model.inputs_at(problem, rows))
            power[rows.start - start : rows.stop - start] = problem[rows].to_watts(fraction)

        values *= samples
        count = 1 if values < _SHARED_VALUES else 2 * math.ceil(values / (2 * PIECE_VALUES))
        spread(work, problem.pieces(math.ceil(samples / count), start), samples)
        if not np.isfinite(power).all():
            raise FloatingPointError(f"{model.name} gave NaN powers: its weights are damaged.")
        return power
