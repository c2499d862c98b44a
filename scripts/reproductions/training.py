"""Training as the papers do: a fixed data set, their loss, and Adam for a number of epochs."""

import math
import time
from collections.abc import Callable
from typing import Any

import keras
from numpy.typing import NDArray

from solvers import Problem
from solvers.arrays import Tensor

TRAINING_SEED = 1
"""Test data is drawn with the default seed, 0."""
_STEPS_THAT_REPAY_XLA = 2000


class Unprojected(keras.Model):
    """A model's `raw` output alone, which spares `fit` seconds of tracing the projection."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.built = True

    def call(self, x: Tensor) -> Tensor:
        return self.model.raw(x)


def seeded(kind: Callable[..., Any], *sizes: int, **design: Any) -> Any:
    """Return a new model whose weights and training do not depend on what ran before it."""
    keras.backend.clear_session()
    keras.utils.set_random_seed(0)
    return kind(*sizes, **design)


def train(
    model: Any,
    problem: Problem,
    loss: Any,
    labels: NDArray | None = None,
    *,
    epochs: int,
    batch_size: int = 100,
    learning_rate: float = 1e-3,
) -> float:
    """Train `model` in place, and return the CPU seconds that it took, compiling included.

    The learning rate falls to zero along a cosine. Neither paper gives a rate or a batch size.
    """
    x, steps = model.inputs_for(problem), math.ceil(len(problem) / batch_size)
    start, network = time.process_time(), Unprojected(model)
    network.compile(
        keras.optimizers.Adam(
            keras.optimizers.schedules.CosineDecay(learning_rate, epochs * steps)
        ),
        loss=loss,
        jit_compile=epochs * steps >= _STEPS_THAT_REPAY_XLA,
        steps_per_execution=steps,
    )
    targets = x if labels is None else labels.astype(x.dtype)
    network.fit(x, targets, batch_size=batch_size, epochs=epochs, verbose=0)
    return time.process_time() - start
