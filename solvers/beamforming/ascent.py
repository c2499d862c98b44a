"""A local search over the users' rates, for any objective f(R, p) and with minimum rates.

`floored_powers` reaches any rates R that are within the budget with the least total power P, and
scales back those that are not. Duality gives the cost of a user's SINR, c_k = ∂P/∂ln SINR_k.

At an optimum ∂f/∂ln SINR_k = ν·c_k for each user above its minimum, where ν is the budget's
multiplier. Each step moves ln SINR_k by the relative gap between those two sides, with the ν that
keeps it within the budget to first order, and is kept if f gains. The beams always have the least
total power for their rates, so an objective that prices one user's watts above another's could do
a little better.
"""

import math

import numpy as np

from solvers.arrays import TINY, FloatArray, as_complex, as_real
from solvers.beamforming.balancing import floored_powers
from solvers.beamforming.duality import Uplink
from solvers.problems.beamforming import BeamformingForm

_LONGEST_STEP = 3.0
"""In the logarithm of an SINR."""
_SHORTEST_STRIDE = 1e-3
_TIGHT = 1e-6
_PASSES = 3
"""Of choosing the multiplier, and the users that it leaves at their minimum."""


def _step(
    form: BeamformingForm, uplink: Uplink, floors: FloatArray, stride: FloatArray
) -> FloatArray:
    """Return the step in each user's ln SINR, shape (S, U), for strides of shape (S, 1)."""

    def total(values: FloatArray) -> FloatArray:
        return values.sum(axis=1, keepdims=True)

    sinr, sense = uplink.sinr, form.objective.sense
    by_rate, by_power = form.marginals(as_real(uplink.beams()))
    cost = uplink.costs()
    of_rate = sense * by_rate * sinr / ((1 + sinr) * math.log(2))
    of_power = sense * cost * uplink.carried(uplink.cross, by_power * form.unit)
    slope, size = of_rate + of_power, np.abs(of_rate) + np.abs(of_power)

    spare, free = np.maximum(1 - total(uplink.powers), 0), sinr > 0
    above = np.log1p(sinr) > floors * (1 + _TIGHT)
    multiplier = np.maximum(total(slope), 0) / (total(cost) + TINY)
    for _ in range(_PASSES):
        scale = free * stride / (size + multiplier * cost + TINY * total(size) + TINY**2)
        excess = total(cost * scale * slope) - spare
        multiplier = np.maximum(excess, 0) / (total(cost * scale * cost) + TINY**2)
        free = above | (slope >= multiplier * cost)
    return np.clip(scale * (slope - multiplier * cost), -_LONGEST_STEP, _LONGEST_STEP)


def ascend(
    form: BeamformingForm, rates: FloatArray, floors: FloatArray, steps: int
) -> tuple[FloatArray, FloatArray]:
    """Climb from `rates`, and return the uplink powers (S, U) and their merit (S,): more is better.

    Args:
        floors: The minimum rates, which must be within reach. They and `rates` are in nats.
    """
    channel = as_complex(form.snr)

    def reaching(rates: FloatArray, start: FloatArray | None) -> tuple[Uplink, FloatArray]:
        uplink = Uplink.at(channel, floored_powers(channel, rates, floors, 1.0, start))
        return uplink, form.objective.sense * form.value(as_real(uplink.beams()))

    (uplink, merit), stride = reaching(rates, None), np.full(len(rates), 2.0)
    for _ in range(steps):
        if not stride.any():
            break
        step = _step(form, uplink, floors, stride[:, np.newaxis])
        trial, reached = reaching(np.log1p(uplink.sinr * np.exp(step)), uplink.powers)
        better = (reached > merit + 1e-9 * np.abs(merit)) & (stride > 0)
        for kept, tried in zip((*uplink, merit), (*trial, reached), strict=True):
            kept[better] = tried[better]
        stride = np.where(better, np.minimum(1.5 * stride, 1e3), stride / 4)
        stride *= stride > _SHORTEST_STRIDE
    return uplink.powers, merit
