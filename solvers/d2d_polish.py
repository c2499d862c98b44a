"""A compiled interior-point method for D2D, run from many starts.

It works on the logarithms of the powers, the objective and the constraints, in which the problem
is nearly a geometric programme and has no scale. Constraints are elastic, so a start need not
be feasible, and a sample with no solution ends at a least shortfall. Steps are capped instead of
searched: every iterate is scored, and the best one is the answer.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from solvers.arrays import FloatArray
from solvers.problems.d2d import OBJECTIVES, D2DForm

_kernel = numba.njit(nogil=True, cache=True, error_model="numpy")

KEEP = -1.0
"""In a start, the best allocation's power there; `KEEP - d` takes it from d channels further on."""

_EFFICIENCY, _POWER = OBJECTIVES.index("efficiency"), OBJECTIVES.index("power")
_ITERATIONS = 60
_PENALTY = 1e3
"""The cost of missing a constraint by a factor of e, and so the largest multiplier."""
_FIRST_BARRIER, _LAST_BARRIER = 1e-2, 1e-10
_LONGEST_STEP = 2.5
_UNMET = 1e4
"""Added to the cost of an infeasible point: more than any objective's logarithm."""
_TINY = 1e-200


class _Sample(NamedTuple):
    """One sample, channel first. Rates are in nats."""

    snr: FloatArray  # (M, K, K)
    leak: FloatArray  # (M, K)
    need: FloatArray  # (K,)
    weights: FloatArray  # (K,)
    budget: FloatArray  # (K,)
    circuit: FloatArray  # (K,)
    objective: int


class _State(NamedTuple):
    """An iterate. Its C = M + 2K constraints are the channels' limits, budgets and rates."""

    x: FloatArray  # (M, K) fractions of the budget
    disturbance: FloatArray  # (M, K)
    level: FloatArray  # (C,) what each constraint bounds
    margin: FloatArray  # (C,) the logarithm by which each is met
    dual: FloatArray  # (C,)
    surplus: FloatArray  # (C,) margin = surplus − deficit, at convergence
    deficit: FloatArray  # (C,)
    blocks: FloatArray  # (M, K + 1, K + 1) a channel's powers and its limit
    border: FloatArray  # (2K, M·(K + 1) + 2K) the rows of the budgets and the rates
    step: FloatArray  # (M·(K + 1) + 2K,)
    pivot: FloatArray  # the same, inverted
    scratch: FloatArray  # the same


def polish(form: D2DForm, weights: FloatArray, starts: FloatArray, best: FloatArray) -> FloatArray:
    """Descend from each start in turn, and return the best fractions of the budget found.

    Args:
        weights: Each pair's weight in the sum rate, shape (S, K).
        starts: Fractions or `KEEP`, shape (S, starts, K, M).
        best: The allocation to beat, shape (S, K, M).
    """
    # A pair that can reach no rate at all must not draw the others' effort.
    need = form.min_rate * math.log(2.0) * (form.direct.max(axis=-1) > 0.0)
    arrays = [form.snr.transpose(0, 3, 1, 2), form.leak.swapaxes(1, 2), need, weights]
    arrays += [form.budget, form.circuit, form.objective, starts.swapaxes(2, 3)]
    found = np.array(best.swapaxes(1, 2), order="C")
    _polish_batch(*(np.array(array, np.float64, order="C") for array in arrays), found)
    return form.project(np.ascontiguousarray(found.swapaxes(1, 2)))


@_kernel
def _evaluate(sample: _Sample, state: _State) -> tuple[float, float]:
    """Set the constraints' levels and margins; return the objective and the total shortfall."""
    snr, x, level = sample.snr, state.x, state.level
    channels, pairs = x.shape
    level.fill(_TINY)
    for m in range(channels):
        for k in range(pairs):
            heard = 1.0
            for j in range(pairs):
                heard += snr[m, k, j] * x[m, j] if j != k else 0.0
            state.disturbance[m, k] = heard
            level[m] += sample.leak[m, k] * x[m, k]
            level[channels + k] += x[m, k]
            level[channels + pairs + k] += np.log1p(snr[m, k, k] * x[m, k] / heard)
    value, shortfall = _TINY, 0.0
    for c in range(len(level)):
        k = c - channels - pairs
        margin = -np.log(level[c]) if k < 0 else np.log(level[c] / sample.need[k])
        state.margin[c] = min(margin, 30.0)
        shortfall += max(-margin - 1e-9, 0.0)
    for k in range(pairs):
        rate, spent = level[channels + pairs + k], sample.budget[k] * level[channels + k]
        if sample.objective == _POWER:
            value += spent
        elif sample.objective == _EFFICIENCY:
            value += rate / (spent + sample.circuit[k])
        else:
            value += sample.weights[k] * rate
    return value, shortfall


@_kernel
def _assemble(sample: _Sample, state: _State, value: float, barrier: float, damping: float) -> None:
    """Write the lower triangle of Newton's system, with its right-hand side in `step`."""
    snr, x, level, dual = sample.snr, state.x, state.level, state.dual
    blocks, border, step, share = state.blocks, state.border, state.step, state.scratch
    channels, pairs = x.shape
    size = pairs + 1
    inner = channels * size
    blocks.fill(0.0)
    border.fill(0.0)
    step.fill(0.0)
    for k in range(pairs):
        budget_row, rate_row = channels + k, channels + pairs + k
        reward, price = 0.0, 0.0
        if sample.objective == _POWER:
            price = sample.budget[k] / value
        elif sample.objective == _EFFICIENCY:
            drawn = sample.budget[k] * level[budget_row] + sample.circuit[k]
            reward = 1.0 / (drawn * value)
            price = reward * level[rate_row] * sample.budget[k] / drawn
        else:
            reward = sample.weights[k] / value
        per_rate = 1.0 / level[rate_row] if state.margin[rate_row] < 30.0 else 0.0
        per_spent = 1.0 / level[budget_row]
        reward += dual[rate_row] * per_rate
        price += dual[budget_row] * per_spent
        for m in range(channels):
            at = m * size
            heard, signal = state.disturbance[m, k], snr[m, k, k] * x[m, k]
            per_heard, per_total = 1.0 / heard, 1.0 / (heard + signal)
            useful = signal * per_total
            leaked = sample.leak[m, k] * x[m, k] / level[m]
            blocks[m, pairs, k] = leaked
            border[k, at + k] = x[m, k] * per_spent
            step[at + k] -= price * x[m, k] + dual[m] * leaked
            for j in range(pairs):
                share[j] = snr[m, k, j] * x[m, j] * per_heard
            share[k] = 0.0
            bend = reward * useful * (useful - 2.0)
            for j in range(pairs):
                slope = useful if j == k else -useful * share[j]
                border[pairs + k, at + j] = -slope * per_rate
                step[at + j] += reward * slope
                for i in range(j + 1):
                    blocks[m, j, i] += bend * share[j] * share[i]
                blocks[m, max(j, k), min(j, k)] += reward * useful * heard * per_total * share[j]
            blocks[m, k, k] += reward * useful * useful
    for m in range(channels):
        for k in range(pairs):
            pull = step[m * size + k]
            curvature = max(abs(pull), barrier)
            blocks[m, k, k] += curvature + damping * (curvature + abs(blocks[m, k, k]))
            step[m * size + k] = pull + barrier
    for c in range(len(dual)):
        per_dual, per_rest = 1.0 / dual[c], 1.0 / (_PENALTY - dual[c])
        give = state.surplus[c] * per_dual + state.deficit[c] * per_rest
        if c < channels:
            row = c * size + pairs
            blocks[c, pairs, pairs] = -give
        else:
            row = inner + c - channels
            border[c - channels, row] = -give
        step[row] = state.margin[c] - barrier * (per_dual - per_rest)


@_kernel
def _solve(state: _State) -> bool:
    """Solve the arrow-shaped system in place by L·D·Lᵀ; False if it does not lead downhill."""
    blocks, border, step = state.blocks, state.border, state.step
    pivot, scaled = state.pivot, state.scratch
    channels, size, _ = blocks.shape
    inner, negative = channels * size, 0
    for m in range(channels):
        at = m * size
        for i in range(size):
            for j in range(i + 1):
                entry = blocks[m, i, j]
                for t in range(j):
                    entry -= scaled[t] * blocks[m, j, t]
                if j < i:
                    scaled[j] = entry
                    blocks[m, i, j] = entry * pivot[at + j]
                    step[at + i] -= blocks[m, i, j] * step[at + j]
                else:
                    pivot[at + i] = 1.0 / entry
                    negative += entry < 0.0
    for i in range(len(border)):
        for m in range(channels):
            at = m * size
            for j in range(size):
                entry = border[i, at + j]
                for t in range(j):
                    entry -= scaled[at + t] * blocks[m, j, t]
                scaled[at + j] = entry
                border[i, at + j] = entry * pivot[at + j]
        for j in range(i + 1):
            entry = border[i, inner + j]
            for t in range(inner + j):
                entry -= scaled[t] * border[j, t]
            if j < i:
                scaled[inner + j] = entry
                border[i, inner + j] = entry * pivot[inner + j]
            else:
                pivot[inner + i] = 1.0 / entry
                negative += entry < 0.0
        carried = 0.0
        for t in range(inner + i):
            carried += border[i, t] * step[t]
        step[inner + i] -= carried
    for t in range(len(step)):
        step[t] *= pivot[t]
    for i in range(len(border) - 1, -1, -1):
        known = step[inner + i]
        for t in range(inner + i):
            step[t] -= border[i, t] * known
    for m in range(channels):
        for i in range(size - 1, 0, -1):
            for t in range(i):
                step[m * size + t] -= blocks[m, i, t] * step[m * size + i]
    return negative == len(state.dual)


@_kernel
def _advance(state: _State, barrier: float) -> tuple[float, float]:
    """Take as much of the step as is safe; return that part and the mean complementarity."""
    x, step, dual = state.x, state.step, state.dual
    surplus, deficit = state.surplus, state.deficit
    channels, pairs = x.shape
    size = pairs + 1
    longest = _LONGEST_STEP
    for m in range(channels):
        for k in range(pairs):
            longest = max(longest, abs(step[m * size + k]))
    length = _LONGEST_STEP / longest
    for m in range(channels):
        for k in range(pairs):
            x[m, k] = max(x[m, k] * np.exp(length * step[m * size + k]), 1e-60)
    gap = 0.0
    for c in range(len(dual)):
        move = step[c * size + pairs if c < channels else channels * pairs + c]
        rest = _PENALTY - dual[c]
        to_surplus = (barrier - surplus[c] * move) / dual[c] - surplus[c]
        to_deficit = (barrier + deficit[c] * move) / rest - deficit[c]
        surplus[c] = max(surplus[c] + length * to_surplus, 0.05 * surplus[c])
        deficit[c] = max(deficit[c] + length * to_deficit, 0.05 * deficit[c])
        dual[c] += min(max(length * move, -0.95 * dual[c]), min(0.95 * rest, rest - 1e-11))
        gap += surplus[c] * dual[c]
    return length, gap / len(dual)


@_kernel
def _descend(sample: _Sample, state: _State, best: FloatArray, record: float, start: int) -> float:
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
        value, shortfall = _evaluate(sample, state)
        cost = np.log(value) if sample.objective == _POWER else -np.log(value)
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
                state.deficit[c] = barrier / _PENALTY
        damping = max(0.0 if damping < 0.02 else 0.25 * damping, caution)
        for _ in range(12):
            _assemble(sample, state, value, barrier, damping)
            if _solve(state):
                break
            damping = max(4.0 * damping, 0.02)
        length, gap = _advance(state, barrier)
        if length == 1.0:
            barrier = max(min(barrier, 0.3 * max(gap, barrier)), _LAST_BARRIER)
    return record


@_kernel
def _loudest(sample: _Sample, m: int, k: int) -> float:
    """Return how strongly pair `k` is heard anywhere on channel `m` at full budget, at least 1."""
    loudest = max(sample.leak[m, k], 1.0)
    for j in range(len(sample.need)):
        loudest = max(loudest, sample.snr[m, j, k])
    return loudest


@_kernel
def _place(sample: _Sample, x: FloatArray, start: FloatArray, best: FloatArray) -> None:
    """Set `x` to a start, with each power that is off just out of earshot."""
    channels, pairs = x.shape
    for m in range(channels):
        for k in range(pairs):
            given = start[m, k]
            wanted = given if given >= 0.0 else best[(m + int(KEEP - given)) % channels, k]
            x[m, k] = max(wanted, 1e-2 / _loudest(sample, m, k))


@_kernel
def _round_off(sample: _Sample, x: FloatArray, best: FloatArray) -> None:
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


@_kernel
def _polish_batch(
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
    samples, channels, pairs = best.shape
    constraints, unknowns = channels + 2 * pairs, channels * (pairs + 1) + 2 * pairs
    x = np.empty((channels, pairs))
    state = _State(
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
        sample = _Sample(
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
