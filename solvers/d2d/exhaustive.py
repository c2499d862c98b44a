"""Exhaustive search over a grid of powers in dB, then a continuous polish."""

import functools

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.d2d.kernels.grid import scan_grid
from solvers.d2d.pairs import as_pairs
from solvers.d2d.polish import polish
from solvers.errors import InputError
from solvers.problems import D2D, Interference, Problem
from solvers.problems.d2d import OBJECTIVES, D2DForm
from solvers.problems.interference import InterferenceForm
from solvers.registry import Scope, serves
from solvers.support.parallel import allocate_in_pieces

RANGE_DB = 70.0
FINEST_LEVELS = 72
"""Zero, and steps of 1 dB."""
COARSEST_LEVELS = 5
MAX_POINTS = 10**8
"""The most grid points in a sample."""
MAX_CHANNEL_POINTS = 400_000
"""The most grid points on one channel, whose rates are held in a table."""
MAX_BATCH_POINTS = 10**13


def _levels(problem: Problem) -> tuple[int, int, int]:
    """Return the levels of the finest grid that fits (0 if none does), the pairs and channels."""
    pairs, channels = (*problem.power_shape[1:], 1)[:2]
    fitting = min(MAX_POINTS ** (1 / (pairs * channels)), MAX_CHANNEL_POINTS ** (1 / pairs))
    levels = min(int(fitting + 1e-9), FINEST_LEVELS)
    return levels * (levels >= COARSEST_LEVELS), pairs, channels


def _seconds(problem: Problem) -> float:
    levels, pairs, channels = _levels(problem)
    if levels == 0:
        return np.inf
    scan, polishing = 4e-10 * levels ** (pairs * channels), 5e-5 * 2 ** (pairs * channels)
    return scan + polishing + 3e-8 * pairs * levels**pairs


@serves(Scope(D2D, OBJECTIVES), Interference, seconds=_seconds)
def exhaustive(problem: Problem) -> FloatArray:
    """Try every combination of power levels, and polish the best of each on-off pattern.

    The levels are zero and even steps over the 70 dB below the budget: 1 dB for 2 pairs on 2
    channels or 3 links, and coarser beyond. A sample with no solution gets the least shortfall
    found, within the budgets and the interference limit.

    Raises:
        InputError: Past 10 powers or 8 links a sample, or if the batch would take hours.
    """
    levels, pairs, channels = _levels(problem)
    powers = pairs * channels
    if levels == 0 or len(problem) * levels**powers > MAX_BATCH_POINTS:
        raise InputError(
            f"an exhaustive search of {len(problem):,} × {levels or COARSEST_LEVELS}^{powers} grid "
            f"points is too large to finish (it takes up to 10 powers or 8 links a sample, and "
            f"{MAX_BATCH_POINTS:.0e} points in all); use solve"
            + (", or certify for a proven optimum." if isinstance(problem, Interference) else ".")
        )
    return allocate_in_pieces(problem, functools.partial(_fractions, *_grid(levels, pairs)))


def _grid(levels: int, pairs: int) -> tuple[FloatArray, NDArray[np.int64]]:
    """Return one channel's grid points (P, K) and its runs, each of one on-off pattern."""
    steps = np.append(0.0, 10.0 ** (np.linspace(-RANGE_DB, 0.0, levels - 1) / 10.0))
    points = steps[np.indices((levels,) * pairs).reshape(pairs, -1).T]
    patterns = (points > 0.0) @ 2 ** np.arange(pairs)
    order = np.argsort(patterns, kind="stable")
    patterns = patterns[order]
    firsts = np.append(0, np.arange(1, len(order), levels - 1))
    ends = np.append(firsts[1:], len(order))
    return points[order], np.column_stack([firsts, ends, patterns[firsts]])


def _fractions(
    points: FloatArray, edges: NDArray[np.int64], given: D2DForm | InterferenceForm
) -> FloatArray:
    form, weights = as_pairs(given)
    samples, pairs, channels = form.leak.shape
    starts = np.empty((samples, 2 ** (pairs * channels), pairs, channels))
    columns = np.ascontiguousarray(points.T)
    for s in range(samples):
        alone = InterferenceForm(np, form.snr[s].transpose(2, 0, 1), np.ones((channels, pairs)))
        rates = np.ascontiguousarray(alone.candidate_rates(points[np.newaxis]).swapaxes(1, 2))
        allowed = np.ascontiguousarray((points @ form.leak[s]).T <= 1.0)
        terms = np.column_stack([form.min_rate[s], *_objective_terms(form, weights, s)])
        scores, chosen = scan_grid(columns, edges, rates, allowed, terms)
        starts[s] = points[chosen[np.argsort(-scores, kind="stable")]].swapaxes(1, 2)
    return polish(form, weights, starts, starts[:, 0]).reshape(
        form.leak.shape if given is form else weights.shape
    )


def _objective_terms(form: D2DForm, weights: FloatArray, s: int) -> tuple[FloatArray, ...]:
    """Return the a, b, c and d of `scan_grid` for one sample."""
    zeros, ones = np.zeros(weights.shape[1]), np.ones(weights.shape[1])
    if form.pursues("power")[s]:
        return zeros, form.budget[s], zeros, ones
    if form.pursues("efficiency")[s]:
        return ones, zeros, form.budget[s], form.circuit[s]
    return weights[s], zeros, zeros, ones
