"""The gradient loop that recipes, fine-tuning and online retraining share."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import keras
import numpy as np
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel, Batch
from rrmzoo.models.parts.precision import float32
from solvers.arrays import Tensor
from solvers.problems.objectives import Objective

BatchLoss: TypeAlias = Callable[[Any, dict[str, Tensor]], Tensor]
"""Takes the model and a batch that also holds `progress`; returns each sample's loss."""


def own_loss(
    model: AllocationModel, batch: dict[str, Tensor], objective: Objective | None = None
) -> Tensor:
    """Return the model's loss on labels if the batch has any, and else on the objective.

    Args:
        objective: That of every batch. A user's own cannot come with the batch itself.
    """
    if "labels" in batch:
        return model.label_loss(batch["x"], batch["labels"])
    actual = model.form(batch.get("actual", batch["x"]))
    actual.objective = objective or actual.objective
    return model.objective_loss(batch["x"], actual, batch["progress"][0])


@dataclass(frozen=True)
class Budget:
    """How long to train: until either limit is reached."""

    steps: float = math.inf
    minutes: float = math.inf

    def progress(self) -> Iterator[float]:
        """Yield the share that is used, once a step, while it is below 1."""
        deadline = time.monotonic() + 60 * self.minutes
        yield 0.0
        start, step = time.monotonic(), 1  # the first step compiles, so shares count from here
        while step < self.steps and (now := time.monotonic()) < deadline:
            yield max(step / self.steps, (now - start) / (deadline - start))
            step += 1


class Learner(keras.Model):
    """Trains `model` in place with Adam, on any backend, leaving no optimiser state in it."""

    @float32()
    def __init__(
        self, model: AllocationModel, loss: BatchLoss = own_loss, xla: bool = True
    ) -> None:
        super().__init__()
        self.model = model
        self.batch_loss = loss
        self.built = True
        xla = xla and getattr(model, "XLA", True)
        self.compile(keras.optimizers.Adam(beta_2=0.99, global_clipnorm=1.0), jit_compile=xla)
        self.optimizer.build(self.trainable_variables)

    def call(self, batch: dict[str, Tensor]) -> Tensor:
        return self.batch_loss(self.model, batch)

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Tensor = None, *args: Any, **kwargs: Any
    ) -> Tensor:
        return ops.mean(y_pred)

    @float32()
    def step(self, batch: Batch, learning_rate: float, progress: float = 1.0) -> float:
        """Take one gradient step and return the batch's loss. Each new shape compiles once."""
        self.optimizer.learning_rate = learning_rate
        return float(self.train_on_batch(batch | {"progress": np.array([progress], np.float32)}))

    def run(
        self, batches: Iterable[Batch], budget: Budget, learning_rate: float
    ) -> Iterator[tuple[float, float]]:
        """Yield the progress and the loss after each step.

        The learning rate rises over the first 2 % of the budget and then falls linearly to zero.
        """
        for progress, batch in zip(budget.progress(), batches, strict=False):
            scale = min(0.1 + 45.0 * progress, 1.0, 1.25 * (1.0 - progress))
            yield progress, self.step(batch, learning_rate * scale, progress)
