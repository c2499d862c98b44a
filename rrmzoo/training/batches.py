"""Turning problems into training batches."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from rrmzoo.models.allocation_model import AllocationModel, Batch
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.registry import Method, as_allocator
from solvers.support.memory import require_memory

_BYTES_A_TRAINED_VALUE = 200


def training_data(
    model: AllocationModel,
    problem: Problem,
    count: int,
    labels: ArrayLike | Method | None = None,
    actual: Problem | None = None,
) -> Batch:
    """Return the first `count` samples as one large batch; arguments as in `finetune`."""
    in_a_step = min(count, model.batch_size(problem)) * model.copies
    needed = _BYTES_A_TRAINED_VALUE * in_a_step + 8 * count * (1 + model.lookback)
    require_memory(needed * math.prod(problem.shape[1:]), f"training on {problem!r}")
    data = {"x": model.inputs_for(problem[:count])}
    scored = problem if actual is None else actual
    if labels is not None:
        if callable(labels) or isinstance(labels, str) or hasattr(labels, "allocate"):
            power = as_allocator(labels, scored)(scored[:count])
        else:
            power = scored.checked_power(labels)[:count]
        if not scored.physical(power).all():
            raise InputError("labels hold negative, NaN or infinite powers.")
        data["labels"] = scored[:count].to_fractions(power).astype(np.float32)
    elif actual is not None:
        data["actual"] = model.inputs_for(actual[:count])
    return data


def shuffled_batches(data: Batch, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Yield one pass over `data` in batches of one size, so that nothing compiles twice."""
    order = rng.permutation(len(data["x"]))
    for rows in order[: len(order) // size * size].reshape(-1, size):
        yield {name: array[rows] for name, array in data.items()}


def endless_batches(
    model: AllocationModel, data: Batch, size: int, rng: np.random.Generator
) -> Iterator[Batch]:
    """Yield augmented batches of one size, pass after pass. Fewer samples than that repeat."""
    if len(data["x"]) < size:
        data = {name: np.resize(array, (size, *array.shape[1:])) for name, array in data.items()}
    while True:
        for batch in shuffled_batches(data, size, rng):
            yield model.augment(rng, batch)
