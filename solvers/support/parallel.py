"""Running serial `nogil` kernels over pieces of a batch on a shared thread pool.

The pool has `NUMBA_NUM_THREADS` threads: by default, one for each core that the process may use.
Pieces are short, so that Ctrl-C is prompt and a long job can show its progress.
"""

import functools
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from solvers.problems.form import Form
from solvers.problems.problem import PIECE_VALUES, Problem
from solvers.support.memory import require_memory
from solvers.support.progress import Progress

F = TypeVar("F", bound=Form)

THREADS: int = numba.config.NUMBA_NUM_THREADS
PIECES_A_THREAD = 4
_PIECE_SECONDS = 0.2
_GROWTH = 32
"""How many times longer than the last a piece may be."""

_worker = threading.local()
_NEVER = np.zeros(1, np.uint8)


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="solvers")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def stop_flag() -> NDArray[np.uint8]:
    """Return one byte that is set once this thread's job was interrupted or has failed.

    Ctrl-C reaches only the main thread, and only outside a kernel. So a `lengthy` job's kernel
    polls this and returns early, with an answer that nobody reads.
    """
    return getattr(_worker, "stop", _NEVER)


def check_cancelled() -> None:
    """End a pool thread's work if `stop_flag` is set."""
    if stop_flag()[0]:
        raise CancelledError


def spread(
    work: Callable[[slice], None], pieces: Iterable[slice], samples: int, lengthy: bool = False
) -> None:
    """Call `work` on slices that cover this many samples, on the pool if there are several.

    Args:
        lengthy: Whether one piece may take seconds. It then runs on the pool even if it is alone.
    """
    remaining, lock, stop = iter(pieces), threading.Lock(), np.zeros(1, np.uint8)
    waiting = [first := next(remaining)]
    if first.stop - first.start == samples and not lengthy:
        return work(first)

    def take() -> slice | None:
        with lock:
            return waiting.pop() if waiting else next(remaining, None)

    def serve() -> None:
        while (rows := take()) is not None:
            check_cancelled()
            work(rows)
            progress.advance(rows.stop - rows.start)

    def serve_in_pool() -> None:
        _worker.stop = stop
        serve()

    with Progress(samples) as progress:
        if (THREADS == 1 and not lengthy) or stop_flag() is not _NEVER:
            return serve()
        try:
            running = {_pool().submit(serve_in_pool) for _ in range(THREADS)}
            while running:
                ended, running = wait(running, 0.5, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                progress.advance(0)
        finally:
            stop[0] = 1


def for_each_piece(
    problem: Problem, work: Callable[[slice], None], grain: int = 1, lengthy: bool = False
) -> None:
    """Call `work` on slices that cover the samples, each of a fraction of a second.

    Args:
        grain: The fewest samples that repay a hand-over to another thread.
        lengthy: As in `spread`.
    """
    samples, values = len(problem), math.prod(problem.shape[1:])
    share = max(grain, math.ceil(samples / (THREADS * PIECES_A_THREAD)))
    longest = min(share, max(1, PIECE_VALUES // values))
    size = shortest = min(max(grain, 1), longest)

    def timed(rows: slice) -> None:
        nonlocal size
        start = time.perf_counter()
        work(rows)
        growth = min(_PIECE_SECONDS / (time.perf_counter() - start + 1e-9), _GROWTH)
        size = min(max(shortest, int(growth * (rows.stop - rows.start))), longest)

    def pieces() -> Iterator[slice]:
        stop = 0
        while (start := stop) < samples:
            stop = min(start + size, samples)
            yield slice(start, stop)

    spread(timed, pieces(), samples, lengthy)


def allocate_in_pieces(
    problem: Problem[F], fractions: Callable[[F], NDArray], grain: int = 1, lengthy: bool = False
) -> NDArray:
    """Return the allocation whose fractions of the budget `fractions` picks for each piece."""
    require_memory(16 * math.prod(problem.shape[1:]) * min(THREADS, len(problem)), problem)
    if len(problem) == 1 and not lengthy:
        return problem.as_given(problem.to_watts(fractions(problem.form())))
    power = np.empty(problem.power_shape, problem.dtype)

    def work(rows: slice) -> None:
        piece = problem[rows]
        power[rows] = piece.to_watts(fractions(piece.form()))

    for_each_piece(problem, work, grain, lengthy)
    return problem.as_given(power)
