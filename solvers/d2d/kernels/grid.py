"""Scoring every point of a grid of D2D powers."""

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.support.compiling import allocating_kernel, kernel

_SHORTFALL_COST = 1e12


@kernel
def _add_pair(
    row: FloatArray,
    rates: FloatArray,
    spends: FloatArray,
    rate: float,
    spent: float,
    terms: FloatArray,
) -> None:
    """Add to `row` one pair's score at each point, on top of its `rate` and `spent` so far."""
    need, a, b, c, d = terms[0], terms[1], terms[2], terms[3], terms[4]
    for p in range(len(row)):
        total_rate, total_spent = rate + rates[p], spent + spends[p]
        score = (a * total_rate - b * total_spent) / (c * total_spent + d)
        score -= _SHORTFALL_COST * (need - total_rate) if total_rate < need else 0.0
        row[p] += score if total_spent <= 1.0 else -np.inf


@allocating_kernel
def scan_grid(
    points: FloatArray,
    edges: NDArray[np.int64],
    rates: FloatArray,
    allowed: NDArray[np.bool_],
    terms: FloatArray,
) -> tuple[FloatArray, NDArray[np.int64]]:
    """Return the best score of each on-off pattern, and its grid point on each channel.

    The last channel is swept a run of points at a time. A run is skipped if its highest rates at
    its lowest powers would not beat the record.

    Args:
        points: One channel's grid, shape (K, P).
        edges: Each run's first point, its end and its on-off pattern; shape (runs, 3).
        rates: Shape (M, K, P).
        allowed: Whether a point respects the channel's interference limit, shape (M, P).
        terms: Each pair's minimum rate, then the a, b, c and d that write the objective as
            Σ (a·rate − b·spent)/(c·spent + d), to be maximised; shape (K, 5).
    """
    channels, pairs, size = rates.shape
    last, kinds, runs = channels - 1, 1 << pairs, len(edges)
    scores = np.full(kinds**channels, -np.inf)
    chosen = np.zeros((len(scores), channels), np.int64)
    highest, lowest = np.zeros((pairs, runs)), np.full((pairs, runs), np.inf)
    for k in range(pairs):
        for run in range(runs):
            for p in range(edges[run, 0], edges[run, 1]):
                if allowed[last, p]:
                    highest[k, run] = max(highest[k, run], rates[last, k, p])
                    lowest[k, run] = min(lowest[k, run], points[k, p])
    at = np.zeros(channels, np.int64)
    rate, spent, row, bound = np.zeros(pairs), np.zeros(pairs), np.zeros(size), np.zeros(runs)
    for combination in range(size**last - 1, -1, -1):
        rest, pattern, usable = combination, 0, True
        rate.fill(0.0)
        spent.fill(0.0)
        for m in range(last):
            rest, at[m] = divmod(rest, size)
            usable = usable and allowed[m, at[m]]
            for k in range(pairs):
                rate[k] += rates[m, k, at[m]]
                spent[k] += points[k, at[m]]
                pattern += (points[k, at[m]] > 0.0) << (pairs * (m + 1) + k)
        if not usable:
            continue
        bound.fill(0.0)
        for k in range(pairs):
            _add_pair(bound, highest[k], lowest[k], rate[k], spent[k], terms[k])
        for run in range(runs):
            first, end, slot = edges[run, 0], edges[run, 1], pattern + edges[run, 2]
            if bound[run] > scores[slot]:
                span = row[first:end]
                span.fill(0.0)
                for k in range(pairs):
                    _add_pair(
                        span,
                        rates[last, k, first:end],
                        points[k, first:end],
                        rate[k],
                        spent[k],
                        terms[k],
                    )
                for p in range(first, end):
                    if row[p] > scores[slot] and allowed[last, p]:
                        scores[slot], at[last] = row[p], p
                        for m in range(channels):
                            chosen[slot, m] = at[m]
    return scores, chosen
