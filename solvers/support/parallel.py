"""Running serial `nogil` kernels over pieces of a batch on a shared thread pool.

The pool has `NUMBA_NUM_THREADS` threads: by default, one for each core that the process may use.
"""

import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.problems.form import Form
from solvers.problems.problem import PIECE_VALUES, Problem

F = TypeVar("F", bound=Form)

THREADS: int = numba.config.NUMBA_NUM_THREADS
PIECES_A_THREAD = 4


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="solvers")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def spread(work: Callable[[slice], None], pieces: list[slice]) -> None:
    """Call `work` on each piece, on the pool if there are several. It must not use the pool."""
    for _ in (_pool().map if len(pieces) > 1 and THREADS > 1 else map)(work, pieces):
        pass


def for_each_piece(problem: Problem, work: Callable[[slice], None], grain: int = 1) -> None:
    """Call `work` on slices that cover the samples. `work` must not use the pool itself.

    Args:
        grain: The fewest samples that repay a hand-over to another thread.
    """
    share = max(grain, math.ceil(len(problem) / (THREADS * PIECES_A_THREAD)))
    pieces = list(problem.pieces(min(share, max(1, PIECE_VALUES // math.prod(problem.shape[1:])))))
    spread(work, pieces)


def allocate_in_pieces(
    problem: Problem[F], fractions: Callable[[F], NDArray], grain: int = 1
) -> FloatArray:
    """Return the watts for the fractions of the budget that `fractions` picks for each piece."""
    if len(problem) == 1:
        return problem.as_given(problem.to_watts(fractions(problem.form())))
    power = np.empty(problem.power_shape)

    def work(rows: slice) -> None:
        piece = problem[rows]
        power[rows] = piece.to_watts(fractions(piece.form()))

    for_each_piece(problem, work, grain)
    return problem.as_given(power)
