"""Weighted minimum mean square error power control, the field's usual yardstick."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solvers.arrays import FloatArray
from solvers.errors import InputError
from solvers.interference.kernels.tiles import ByLink, BySample, Links
from solvers.interference.kernels.wmmse import ROWS, iterate_blocks
from solvers.interference.pieces import allocate_links
from solvers.problems import Interference, Problem
from solvers.registry import serves
from solvers.support.lanes import aligned_zeros
from solvers.support.options import checked_count
from solvers.support.parallel import stop_flag

_FEW_LINKS = 34
"""Up to this many links, sixteen samples are solved side by side."""


def start_fractions(problem: Problem, start: ArrayLike | None) -> FloatArray:
    if start is None:
        return np.broadcast_to(1.0, problem.power_shape)
    power = problem.checked_power(start)
    if not (np.isfinite(power) & (power >= 0)).all():
        raise InputError("start has negative, NaN or infinite values; give powers in watts.")
    return np.minimum(problem.to_fractions(power), 1.0)


def iteration_work(problem: Interference, iterations: int) -> float:
    """Return roughly the nanoseconds that `iterate` takes on one sample."""
    return iterations * problem.shape[1] ** 2 / 16


def iterate(links: Links, start: NDArray | float, iterations: int, tol: float = 0.0) -> NDArray:
    """Return the fractions of the budget, shape (S, K), that WMMSE reaches from `start`."""
    layout = (BySample if links.gain.shape[1] <= _FEW_LINKS else ByLink)(links)
    fractions = layout.pack(start)
    least = np.zeros_like(fractions)
    if tol > 0:
        with np.errstate(over="ignore"):
            least = layout.pack(np.clip(tol * np.log(2) / layout.weight_scale, 1e-30, 1e30))
    scratch = aligned_zeros(ROWS, fractions.shape[1]), np.empty(layout.links, dtype=np.uint32)
    iterate_blocks(*layout.tiles, fractions, iterations, least, *scratch, stop_flag())
    return layout.unpack(fractions)


@serves(Interference)
def wmmse(
    problem: Interference, iterations: int = 100, tol: float = 0.0, start: ArrayLike | None = None
) -> FloatArray:
    """Climb towards a local optimum of the weighted sum rate (Shi, Razaviyayn, Luo and He, 2011).

    Args:
        tol: If positive, a sample stops after the first iteration that gains no more than this,
            in bit/s/Hz.
        start: Watts, shape (S, K) or (K,), cut to the budget; full power without it. A link that
            starts at zero stays there.

    Returns:
        Watts, shape (S, K).
    """
    iterations = checked_count("iterations", iterations, 0)
    if not tol >= 0:
        raise InputError(f"tol must be zero or more, in bit/s/Hz, not {tol!r}.")
    first, work = start_fractions(problem, start), iteration_work(problem, iterations)
    return allocate_links(
        problem, lambda links, rows: iterate(links, first[rows], iterations, tol), work
    )
