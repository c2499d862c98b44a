"""Meeting D2D minimum rates inside the graph, and scoring allocations that may miss them."""

import math

from keras import ops

from rrmzoo.models.allocation_model import CEILING
from rrmzoo.models.blocks import log_score
from solvers.arrays import Tensor
from solvers.problems.d2d import D2DForm

TRAINING_ROUNDS = 3
"""Rounds of `meet_minimum_rates` that a loss sees. Using more later leaves a reserve."""
ROUNDS = 10
_SAFETY = 1e-4
"""By how much, relatively, a rate must pass its minimum in float32 to be sure to in float64."""
_FIRST_OVERSHOOT, _OVERSHOOT_GROWTH = 3e-3, 1.3
_SMALL = 1e-9


def shortfall(form: D2DForm, rates: Tensor) -> Tensor:
    """Return the share of its minimum rate that each pair lacks, shape (S, K)."""
    return ops.relu((1.0 + _SAFETY) * form.min_rate - rates) / (form.min_rate + _SMALL)


def missed(form: D2DForm, rates: Tensor) -> Tensor:
    """Return 1.0 for the samples in which a pair is short of its minimum rate, shape (S,)."""
    return ops.sign(ops.sum(shortfall(form, rates), axis=-1))


def useful(form: D2DForm) -> Tensor:
    """Return 1.0 where power can serve the objective or a minimum rate, shape (S, K, M)."""
    sparing = ops.expand_dims(form.pursues("power"), -1)
    wanted = 1.0 - sparing * (1.0 - ops.sign(form.min_rate))
    return ops.sign(form.direct) * ops.expand_dims(wanted, -1)


def scaling(form: D2DForm, surplus: Tensor, slope: Tensor) -> Tensor:
    """Return Newton's step on the log of each pair's total power that cancels its `surplus`.

    A rate is convex in that logarithm, so a step down never undershoots. Only the power objective
    steps down.

    Args:
        surplus: Each pair's rate less its target, in nats; (S, K).
        slope: The derivative of each channel's rate by its log power; (S, K, M).
    """
    step = ops.clip(-surplus / (ops.sum(slope, axis=-1) + 1e-6), -4.0, 2.0)
    return ops.maximum(step, -4.0 * ops.expand_dims(form.pursues("power"), -1))


def _round(form: D2DForm, fraction: Tensor, overshoot: float, give_way: bool) -> Tensor:
    disturbance, signal = form.disturbance(fraction), form.direct * fraction
    slope, rates = signal / (signal + disturbance), form.rates(fraction)
    unmet = ops.expand_dims(missed(form, rates), -1)
    target = form.min_rate * (1.0 + 3.0 * _SAFETY + overshoot * unmet)
    surplus = math.log(2.0) * (rates - target)
    step = ops.minimum(scaling(form, surplus, slope), 2.0 * unmet)
    wish = fraction * ops.expand_dims(ops.exp(step), -1)
    granted = form.project(wish, CEILING)
    if not give_way:
        return granted

    denied = ops.sum(slope * (wish - granted) / (wish + 1e-30), axis=-1)
    spare = ops.expand_dims(ops.relu(surplus) / (ops.sum(slope, axis=-1) + 1e-6), -1)
    free = ops.minimum(spare, 1.0)
    full = ops.expand_dims(ops.relu(ops.sign(form.leaked(wish) - 1.0)), 1)
    heard = form.cross * ops.expand_dims(slope / disturbance, 2)
    crowded = ops.expand_dims(slope, 2) * ops.expand_dims(full * form.leak, 1)
    blame = (heard + crowded) * ops.expand_dims(fraction, 1)
    effort = blame * ops.expand_dims(free, 1)
    need = denied * ops.sign(ops.relu(-surplus)) / (ops.sum(blame * effort, axis=(2, 3)) + 1e-4)
    retreat = ops.sum(effort * ops.expand_dims(ops.expand_dims(need, -1), -1), axis=1)
    return form.project(wish * ops.exp(-ops.minimum(retreat, free)), CEILING)


def meet_minimum_rates(form: D2DForm, fraction: Tensor, rounds: int = ROUNDS) -> Tensor:
    """Return `fraction` within the power constraints, with each pair scaled to its minimum rate.

    Each round raises the pairs that are short. After `TRAINING_ROUNDS`, pairs with rate to spare
    also give way to those that a budget or the interference limit holds back. An allocation that
    meets every rate stays as it is, except that the power objective sheds what it does not need.
    """
    fraction = form.project(fraction * useful(form), CEILING)
    for index in range(rounds):
        overshoot = _FIRST_OVERSHOOT * _OVERSHOOT_GROWTH**index
        fraction = _round(form, fraction, overshoot, give_way=index >= TRAINING_ROUNDS)
    return fraction


def penalised_score(form: D2DForm, fraction: Tensor) -> Tensor:
    """Return the objective on a log scale on which more is better, less a penalty for shortfall.

    The penalty is concave, so that draws with no solution do not drown the rest. The logarithm of
    power counts a quarter, since one bit of rate doubles it. It falls without end as a pair goes
    silent, so under that objective the penalty must grow faster.
    """
    rates, sparing = form.rates(fraction), form.pursues("power")
    lacking = ops.sum(shortfall(form, rates), axis=-1)
    starved = ops.sum(ops.relu(log_score(form.min_rate) - log_score(rates)), axis=-1)
    penalty = 0.4 * (ops.log1p(lacking / 0.07) + sparing * starved)
    return (1.0 - 1.25 * sparing) * log_score(form.value(fraction)) - penalty
