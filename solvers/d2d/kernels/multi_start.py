"""The interior-point method for D2D, run from many starts.

Steps are capped instead of searched: every iterate is scored, and the best one is the answer.
"""

import numpy as np

from solvers.arrays import FloatArray
from solvers.d2d.kernels.arrow import solve_arrow
from solvers.d2d.kernels.interior_point import (
    PENALTY,
    POWER,
    Sample,
    State,
    advance,
    assemble,
    evaluate,
)
from solvers.support.compiling import allocating_kernel, kernel

KEEP = -1.0
"""In a start, the best allocation's power there; `KEEP - d` takes it from d channels further on."""

_ITERATIONS = 60
_FIRST_BARRIER, _LAST_BARRIER = 1e-2, 1e-10
_UNMET = 1e4
"""Added to the cost of an infeasible point: more than any objective's logarithm."""


@kernel
def _descend(sample: Sample, state: State, best: FloatArray, record: float, start: int) -> float:
    """Iterate from `state.x`, keep in `best` any point that costs less than `record`.

    Start −1 is only scored. Those after start 0 are dropped once they cannot catch up, or are
    about to arrive at `best`.
    """
    x = state.x
    channels, pairs = x.shape
    terms = x.size + len(state.dual)
    to_beat, caution = record, 0.0
    barrier, damping, before = _FIRST_BARRIER / pairs, 0.0, np.inf
    for iteration in range(_ITERATIONS if start >= 0 else 1):
        value, shortfall = evaluate(sample, state)
        cost = np.log(value) if sample.objective == POWER else -np.log(value)
        score = cost if shortfall == 0.0 else _UNMET + shortfall
        apart, size = 0.0, 0.0
        for m in range(channels):
            for k in range(pairs):
                best[m, k] = x[m, k] if score < record else best[m, k]
                apart += abs(x[m, k] - best[m, k])
                size += best[m, k]
        record = min(record, score)
        merit = cost + shortfall
        doubt = 3.0 * abs(merit - before) + terms * barrier
        if iteration > 10 and merit > before + terms * barrier:  # overshooting, so shorten steps
            caution = min(2.0 * caution + 0.05, 2.0)
        before = merit
        hopeless = start > 0 and iteration > 2 and merit > record + max(doubt, 1e-4)
        known = start > 0 and record == to_beat and doubt < 1e-3 and apart < 1e-3 * size
        if start < 0 or known or hopeless or not doubt > 2.0 * terms * _LAST_BARRIER:
            break
        if iteration == 0:
            for c in range(len(state.dual)):
                state.surplus[c] = max(state.margin[c], 0.1)
                state.dual[c] = barrier / state.surplus[c]
                state.deficit[c] = barrier / PENALTY
        damping = max(0.0 if damping < 0.02 else 0.25 * damping, caution)
        for _ in range(12):
            assemble(sample, state, value, barrier, damping)
            negative = solve_arrow(
                state.blocks, state.border, state.step, state.pivot, state.scratch
            )
            if negative == len(state.dual):  # the step leads downhill
                break
            damping = max(4.0 * damping, 0.02)
        length, gap = advance(state, barrier)
        if length == 1.0:
            barrier = max(min(barrier, 0.3 * max(gap, barrier)), _LAST_BARRIER)
    return record


@kernel
def _loudest(sample: Sample, m: int, k: int) -> float:
    """Return how strongly pair `k` is heard anywhere on channel `m` at full budget, at least 1."""
    loudest = max(sample.leak[m, k], 1.0)
    for j in range(len(sample.need)):
        loudest = max(loudest, sample.snr[m, j, k])
    return loudest


@kernel
def _place(sample: Sample, x: FloatArray, start: FloatArray, best: FloatArray) -> None:
    """Set `x` to a start, with each power that is off just out of earshot."""
    channels, pairs = x.shape
    for m in range(channels):
        for k in range(pairs):
            given = start[m, k]
            wanted = given if given >= 0.0 else best[(m + int(KEEP - given)) % channels, k]
            x[m, k] = max(wanted, 1e-2 / _loudest(sample, m, k))


@kernel
def _round_off(sample: Sample, x: FloatArray, best: FloatArray) -> None:
    """Set `x` to `best`, on the bounds that an interior point only approaches."""
    channels, pairs = x.shape
    for k in range(pairs):
        spent = 0.0
        for m in range(channels):
            x[m, k] = best[m, k] if best[m, k] * _loudest(sample, m, k) > 1e-6 else 0.0
            spent += x[m, k]
        if abs(spent - 1.0) < 1e-6:
            for m in range(channels):
                x[m, k] /= spent


@allocating_kernel
def polish_batch(
    snr: FloatArray,
    leak: FloatArray,
    need: FloatArray,
    weights: FloatArray,
    budget: FloatArray,
    circuit: FloatArray,
    objective: FloatArray,
    starts: FloatArray,
    best: FloatArray,
) -> None:
    """Improve `best` in place. The arrays are those of `Sample`, with a sample axis."""
    samples, channels, pairs = best.shape
    constraints, unknowns = channels + 2 * pairs, channels * (pairs + 1) + 2 * pairs
    x = np.empty((channels, pairs))
    state = State(
        x,
        np.empty((channels, pairs)),
        np.empty(constraints),
        np.empty(constraints),
        np.empty(constraints),
        np.empty(constraints),
        np.empty(constraints),
        np.empty((channels, pairs + 1, pairs + 1)),
        np.empty((2 * pairs, unknowns)),
        np.empty(unknowns),
        np.empty(unknowns),
        np.empty(unknowns),
    )
    for s in range(samples):
        sample = Sample(
            snr[s], leak[s], need[s], weights[s], budget[s], circuit[s], int(objective[s])
        )
        record = np.inf
        for start in range(-1, starts.shape[1] + 1):
            polished = 0 <= start < starts.shape[1]
            if polished:
                _place(sample, x, starts[s, start], best[s])
            else:
                _round_off(sample, x, best[s])
            record = _descend(sample, state, best[s], record, start if polished else -1)
