"""Exhaustive search over a grid of powers in dB, then a continuous polish."""

import functools

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.d2d.kernels.grid import scan_grid
from solvers.d2d.search import FINE, or_best_effort, pair_network
from solvers.errors import InputError
from solvers.general.ascent import Ascent, ascend_all
from solvers.problems import D2D, Interference, Problem
from solvers.problems.d2d import D2DForm
from solvers.problems.interference import InterferenceForm
from solvers.registry import serves
from solvers.scope import Scope
from solvers.support.lanes import WIDTH, padded
from solvers.support.parallel import allocate_in_pieces, check_cancelled

RANGE_DB = 70.0
FINEST_LEVELS = 72
"""Zero, and steps of 1 dB."""
COARSEST_LEVELS = 5
MAX_POINTS = 10**8
"""The most grid points in a sample."""
MAX_CHANNEL_POINTS = 400_000
"""The most grid points on one channel, whose rates are held in a table."""
MAX_BATCH_POINTS = 10**13
_LOCAL = FINE._replace(phases=3, sharpness=50.0)
"""Penalties this sharp leave a start in its own basin, even one that lies along a limit."""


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
    scan, polishing = 4e-10 * levels ** (pairs * channels), 1e-5 * 2 ** (pairs * channels)
    return scan + polishing + 3e-8 * pairs * levels**pairs


@serves(Scope(D2D, ("rate", "efficiency", "power")), Interference, seconds=_seconds)
def exhaustive(problem: Problem) -> FloatArray:
    """Try every combination of power levels, and polish the best of each on-off pattern.

    The levels are zero and even steps over the 70 dB below the budget: 1 dB for 2 pairs on 2
    channels or 3 links, and coarser beyond. A sample with no solution gets a best effort, as
    from `solve`.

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


def _as_pairs(form: D2DForm | InterferenceForm) -> D2DForm:
    """Interference is D2D on one channel, with no cellular link and no minimum rate."""
    if isinstance(form, D2DForm):
        return form
    zeros = np.zeros(form.direct.shape)
    snr, leak = form.snr[..., np.newaxis], zeros[..., np.newaxis]
    return D2DForm(np, snr, leak, zeros, weights=form.weights)


def _terms(form: D2DForm) -> FloatArray:
    """Return each pair's minimum rate, and its a, b, c and d; shape (S, K, 5).

    Each objective that `exhaustive` serves is Σ (a·R − b·x)/(c·x + d), to be maximised, where R is
    a pair's rate and x the fraction of its budget that it spends.
    """
    terms = {
        "rate": (form.weights, 0.0, 0.0, 1.0),
        "efficiency": (form.weights, 0.0, form.budget, form.circuit),
        "power": (0.0, form.budget, 0.0, 1.0),
    }[form.objective.key]
    return np.stack(np.broadcast_arrays(form.min_rate, *terms), axis=-1)


def _fractions(
    points: FloatArray, edges: NDArray[np.int64], given: D2DForm | InterferenceForm
) -> FloatArray:
    form = _as_pairs(given)
    samples, pairs, channels = form.leak.shape
    starts = np.zeros((samples, channels * pairs, padded(2 ** (pairs * channels))))
    columns = np.ascontiguousarray(points.T)
    for s, terms in enumerate(_terms(form)):
        check_cancelled()
        alone = InterferenceForm(np, form.snr[s].transpose(2, 0, 1), np.ones((channels, pairs)))
        rates = np.ascontiguousarray(alone.candidate_rates(points[np.newaxis]).swapaxes(1, 2))
        allowed = np.ascontiguousarray((points @ form.leak[s]).T <= 1.0)
        scores, chosen = scan_grid(columns, edges, rates, allowed, terms)
        chosen = chosen[np.argsort(scores, kind="stable")]  # the best last, to end as the leader
        starts[s, :, : len(chosen)] = points[chosen].reshape(len(chosen), -1).T

    def polish(ascent: Ascent, rows: slice) -> None:
        for first in range(0, starts.shape[2], WIDTH):
            ascent.run(_LOCAL, starts[rows, :, first : first + WIDTH])
            ascent.finish(FINE._replace(sharpness=_LOCAL.sharpness))

    found = ascend_all(form, pair_network(form), polish)
    return or_best_effort(form, found, rounds=1).reshape(given.direct.shape)
