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
                text = isinstance(value, str)
                digests[name].update(value.encode() if text else np.ascontiguousarray(value))
            bar.update(len(part))
    summary = [part.NAME, source.shape, sorted((n, d.hexdigest()) for n, d in digests.items())]
    return hashlib.sha256(repr(summary).encode()).hexdigest()
