"""Train, validation and test parts that share no trajectory."""

import itertools
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from rrmzoo.channels.single_cell import TRAJECTORY
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.support.options import checked_count

P = TypeVar("P", bound=Problem)


def split(
    problem: P,
    fractions: Sequence[float] = (0.8, 0.1, 0.1),
    *,
    trajectory: int = TRAJECTORY,
    gap: int = 0,
) -> list[P]:
    """Cut `problem` into consecutive parts, at the ends of trajectories.

    Args:
        fractions: Each part's share of the samples; they add up to 1.
        trajectory: The length that the samples were generated with. For independent samples or
            one long recording, 1.
        gap: Samples dropped after each cut. For a recording, take a few coherence times.
    """
    if min(fractions, default=0) <= 0 or not np.isclose(sum(fractions), 1):
        raise InputError(f"fractions must be positive and add up to 1, not {tuple(fractions)}.")
    trajectory = checked_count("trajectory", trajectory)
    gap = checked_count("gap", gap, 0)
    cuts = trajectory * np.round(np.cumsum(fractions[:-1]) * len(problem) / trajectory).astype(int)
    edges = itertools.pairwise([0, *cuts, len(problem)])
    rows = [range(start + gap * bool(start), stop) for start, stop in edges]
    if not all(rows):
        raise InputError(
            f"{len(problem)} samples are too few for {len(rows)} parts of whole trajectories of "
            f"{trajectory} with a gap of {gap}; give more samples."
        )
    return [problem[part.start : part.stop] for part in rows]
