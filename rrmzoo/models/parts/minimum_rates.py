"""Meeting D2D minimum rates inside the graph, and scoring allocations that may miss them."""

import math

from keras import ops

from rrmzoo.models.allocation_model import CEILING
from rrmzoo.models.parts.blocks import log_score
from solvers.arrays import Tensor
from solvers.problems.d2d import D2DForm
from solvers.problems.prices import interference_price

TRAINING_ROUNDS = 3
"""Rounds of `meet_minimum_rates` that a loss sees. Using more later leaves a reserve."""
ROUNDS = 10
_SAFETY = 1e-4
"""By how much, relatively, a rate must pass its minimum in float32 to be sure to in float64."""
_FIRST_OVERSHOOT, _OVERSHOOT_GROWTH = 3e-3, 1.3
"""Rounds approach a rate from below, so they aim past it, and farther each time."""
_LEAST_POWER_SCALE = 0.25
"""What the logarithm of power counts beside that of a rate, since one more bit doubles it."""
SMALL = 1e-9
NO_POWER = 1e-18
"""A fraction of the budget that no receiver hears."""


def shortfall(form: D2DForm, rates: Tensor) -> Tensor:
    """Return the share of its minimum rate that each pair lacks, shape (S, K)."""
    return ops.relu((1.0 + _SAFETY) * form.min_rate - rates) / (form.min_rate + SMALL)


def missed(form: D2DForm, rates: Tensor) -> Tensor:
    """Return 1.0 for the samples in which a pair is short of its minimum rate, shape (S,)."""
    return ops.sign(ops.sum(shortfall(form, rates), axis=-1))


def sense(form: D2DForm) -> Tensor:
    """Return the objective's sense, 1.0 or −1.0, as an array that broadcasts to (S, K)."""
    return ops.reshape(ops.convert_to_tensor(form.objective.sense, "float32"), (-1, 1))


def _minimised(form: D2DForm) -> Tensor:
    return 0.5 * (1.0 - sense(form))


def useful(form: D2DForm) -> Tensor:
    """Return 1.0 where power can serve the objective or a minimum rate, shape (S, K, M)."""
    wanted = 1.0 - _minimised(form) * (1.0 - ops.sign(form.min_rate))
    return ops.sign(form.direct) * ops.expand_dims(wanted, -1)


def scaling(form: D2DForm, surplus: Tensor, slope: Tensor) -> Tensor:
    """Return Newton's step on the log of each pair's total power that cancels its `surplus`.

    A rate is convex in that logarithm, so a step down never undershoots. Only an objective that
    is minimised steps down.

    Args:
        surplus: Each pair's rate less its target, in nats; (S, K).
        slope: The derivative of each channel's rate by its log power; (S, K, M).
    """
    step = ops.clip(-surplus / (ops.sum(slope, axis=-1) + 1e-6), -4.0, 2.0)
    return ops.maximum(step, -4.0 * _minimised(form))


def _retreat(harm: Tensor, denied: Tensor, spare: Tensor) -> Tensor:
    """Return the cuts c in log power (S, K, M) that give each pair the rate it was `denied`.

    For pair k they minimise Σ c²/spare subject to Σ harm_k·c = denied_k. The pairs' cuts add up.

    Args:
        harm: The nats that each pair loses to each other's log power; (S, K, K, M).
        spare: How far each pair may cut; (S, K, 1).
    """
    effort = harm * ops.expand_dims(spare, 1)
    need = denied / (ops.sum(harm * effort, axis=(2, 3)) + 1e-4)
    cuts = ops.sum(effort * ops.expand_dims(ops.expand_dims(need, -1), -1), axis=1)
    return ops.minimum(cuts, spare)


def _spread(form: D2DForm, fraction: Tensor, disturbance: Tensor, denied: Tensor) -> Tensor:
    """Return the power that makes up the `denied` rate on channels below a pair's water level.

    A channel's surface is x + D/direct, and one more unit of power there adds 1/surface nats.
    """
    surface = fraction + disturbance / (form.direct + SMALL)
    spent = form.spent(fraction)
    level = ops.sum(fraction * surface, axis=-1) / (spent + NO_POWER) + ops.relu(1.0 - spent)
    room = ops.relu(ops.expand_dims(level, -1) - surface)
    room = ops.minimum(room, 1.0 / ops.maximum(form.leak, 1.0))
    return ops.minimum(0.5 * room, 2.0 * ops.expand_dims(denied, -1) * surface)


def _round(form: D2DForm, fraction: Tensor, overshoot: float, rearrange: bool) -> Tensor:
    disturbance, signal = form.disturbance(fraction), form.direct * fraction
    slope, rates = signal / (signal + disturbance), form.rates(fraction)
    unmet = ops.expand_dims(missed(form, rates), -1)
    target = form.min_rate * (1.0 + 3.0 * _SAFETY + overshoot * unmet)
    surplus = math.log(2.0) * (rates - target)
    step = ops.minimum(scaling(form, surplus, slope), 2.0 * unmet)
    wish = fraction * ops.expand_dims(ops.exp(step), -1)
    granted = form.project(wish, CEILING)
    if not rearrange:
        return granted

    denied = ops.sum(slope * (wish - granted) / (wish + NO_POWER), axis=-1)
    denied = denied * ops.sign(ops.relu(step))
    spare = ops.clip(surplus / (ops.sum(slope, axis=-1) + 1e-6), 0.0, 1.0)
    full = ops.expand_dims(ops.sign(ops.relu(form.leaked(wish) - 1.0)), 1)
    heard = form.cross * ops.expand_dims(interference_price(signal, disturbance), 2)
    crowded = ops.expand_dims(slope, 2) * ops.expand_dims(full * form.leak, 1)
    harm = (heard + crowded) * ops.expand_dims(fraction, 1)
    kept = wish * ops.exp(-_retreat(harm, denied, ops.expand_dims(spare, -1)))
    added = (1.0 - full) * _spread(form, fraction, disturbance, denied)
    return form.project(kept + added, CEILING)


def meet_minimum_rates(form: D2DForm, fraction: Tensor, rounds: int = ROUNDS) -> Tensor:
    """Return `fraction` within the power constraints, with each pair scaled to its minimum rate.

    Each round raises the pairs that are short. After `TRAINING_ROUNDS`, a pair that its budget or
    the interference limit holds back also spreads to other channels, and pairs with rate to spare
    give way to it. An allocation that meets every rate stays as it is, except that the power
    objective sheds what it does not need.
    """
    fraction = form.project(fraction * useful(form), CEILING)
    for index in range(rounds):
        overshoot = _FIRST_OVERSHOOT * _OVERSHOOT_GROWTH**index
        fraction = _round(form, fraction, overshoot, rearrange=index >= TRAINING_ROUNDS)
    return fraction


def penalised_score(form: D2DForm, fraction: Tensor) -> Tensor:
    """Return the objective on a log scale on which more is better, less a penalty for shortfall.

    The penalty is concave, so that draws with no solution do not drown the rest. The logarithm of
    power falls without end as a pair goes silent, so there the penalty must grow faster.
    """
    rates, minimised = form.rates(fraction), _minimised(form)[:, 0]
    lacking = ops.sum(shortfall(form, rates), axis=-1)
    starved = ops.sum(ops.relu(log_score(form.min_rate) - log_score(rates)), axis=-1)
    penalty = 0.4 * (ops.log1p(lacking / 0.07) + minimised * starved)
    scale = 1.0 + minimised * (_LEAST_POWER_SCALE - 1.0)
    return form.objective.sense * scale * log_score(form.value(fraction)) - penalty
