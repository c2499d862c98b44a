"""One iteration of an interior-point method for a D2D sample.

It works on the logarithms of the powers, the objective and the constraints, in which the problem
is nearly a geometric programme and has no scale. Constraints are elastic, so a start need not
be feasible, and a sample with no solution ends at a least shortfall.
"""

from typing import NamedTuple

import numpy as np

from solvers.arrays import FloatArray
from solvers.problems.d2d import OBJECTIVES
from solvers.support.compiling import kernel

EFFICIENCY, POWER = OBJECTIVES.index("efficiency"), OBJECTIVES.index("power")
PENALTY = 1e3
"""The cost of missing a constraint by a factor of e, and so the largest multiplier."""
_LONGEST_STEP = 2.5
_TINY = 1e-200


class Sample(NamedTuple):
    """One sample, channel first. Rates are in nats."""

    snr: FloatArray  # (M, K, K)
    leak: FloatArray  # (M, K)
    need: FloatArray  # (K,)
    weights: FloatArray  # (K,)
    budget: FloatArray  # (K,)
    circuit: FloatArray  # (K,)
    objective: int


class State(NamedTuple):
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


@kernel
def evaluate(sample: Sample, state: State) -> tuple[float, float]:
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
        if sample.objective == POWER:
            value += spent
        elif sample.objective == EFFICIENCY:
            value += rate / (spent + sample.circuit[k])
        else:
            value += sample.weights[k] * rate
    return value, shortfall


@kernel
def assemble(sample: Sample, state: State, value: float, barrier: float, damping: float) -> None:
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
        if sample.objective == POWER:
            price = sample.budget[k] / value
        elif sample.objective == EFFICIENCY:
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
        per_dual, per_rest = 1.0 / dual[c], 1.0 / (PENALTY - dual[c])
        give = state.surplus[c] * per_dual + state.deficit[c] * per_rest
        if c < channels:
            row = c * size + pairs
            blocks[c, pairs, pairs] = -give
        else:
            row = inner + c - channels
            border[c - channels, row] = -give
        step[row] = state.margin[c] - barrier * (per_dual - per_rest)


@kernel
def advance(state: State, barrier: float) -> tuple[float, float]:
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
        rest = PENALTY - dual[c]
        to_surplus = (barrier - surplus[c] * move) / dual[c] - surplus[c]
        to_deficit = (barrier + deficit[c] * move) / rest - deficit[c]
        surplus[c] = max(surplus[c] + length * to_surplus, 0.05 * surplus[c])
        deficit[c] = max(deficit[c] + length * to_deficit, 0.05 * deficit[c])
        dual[c] += min(max(length * move, -0.95 * dual[c]), min(0.95 * rest, rest - 1e-11))
        gap += surplus[c] * dual[c]
    return length, gap / len(dual)
