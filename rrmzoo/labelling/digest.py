"""Telling whether two inputs are the same, however long they are."""

import hashlib
import math
from collections import defaultdict
from typing import Any

import numpy as np
from tqdm import tqdm

from rrmzoo.files import Source
from solvers.errors import InputError
from solvers.problems import Problem

SHARD_VALUES = 2**19
"""The most gains in a shard, unless its samples are set."""


def samples_at_once(source: Problem | Source) -> int:
    """Return how many samples hold about `SHARD_VALUES` gains."""
    return max(1, SHARD_VALUES // math.prod(source.shape[1:]))


def _behaviour(problem: Problem) -> str:
    """Describe a user's objective by its values on fixed input, since its code may be edited."""
    form = problem[:1].form()
    shape = (8, form.rates(form.even()).shape[1])
    rates, power = (
        np.geomspace(1e-2, 10, 2 * math.prod(shape)).reshape(*shape, 2).transpose(2, 0, 1)
    )
    values = problem.objective.value(form, rates, 0.1 * power[::-1])
    return " ".join([problem.objective.key, *(f"{value:.6g}" for value in values)])


def digest(source: Problem | Source, progress: bool = False) -> str:
    """Read every sample once, which refuses a bad one before long work, and return a digest."""
    digests: dict[str, Any] = defaultdict(hashlib.sha256)
    step = samples_at_once(source)
    with tqdm(
        desc="checking", total=len(source), unit="sample", disable=not progress, delay=2
    ) as bar:
        for start in range(0, len(source), step):
            try:
                part = source[start : start + step]
            except InputError as error:
                raise InputError(f"counting from sample {start}, {error}") from error
            for name, value in part.fields().items():
                if name == "objective" and not part.objective.built_in:
                    digests[name] = hashlib.sha256(_behaviour(part).encode())
                elif isinstance(value, np.ndarray):
                    digests[name].update(np.ascontiguousarray(value))
                else:
                    digests[name].update(str(value).encode())
            bar.update(len(part))
    summary = [part.NAME, source.shape, sorted((n, d.hexdigest()) for n, d in digests.items())]
    return hashlib.sha256(repr(summary).encode()).hexdigest()
