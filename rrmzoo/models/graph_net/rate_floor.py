"""Meeting every link's minimum rate and every budget by construction.

SINR_k ≥ γ_k is linear in the fractions x: x ≥ A·x + b, with b = γ/direct and A = diag(b)·cross
(Foschini and Miljanic, 1993). So x = (I − A)⁻¹·(b + s) meets them all for any surplus s ≥ 0, and
s = 0 gives the least powers that do. Without minimum rates, x = s.
"""

import math

from keras import ops

from rrmzoo.models.allocation_model import CEILING
from rrmzoo.models.parts.blocks import times
from solvers.arrays import TINY, Tensor, identity
from solvers.problems.interference import InterferenceForm

_SQUARINGS = 12
"""(I − A)⁻¹ = Π (I + A^(2^n)) to this many factors, as ONNX and LiteRT have no inverse."""
_SAFETY = 1.0002
"""How far past its minimum a rate aims in float32, to be sure of it in float64."""
_DIVERGED = 1e15


def sinr_for(rate: Tensor) -> Tensor:
    """Return 2^rate − 1, which float32 would lose for a small rate."""
    nats = math.log(2.0) * ops.minimum(rate, 60.0)
    return ops.maximum(ops.exp(nats) - 1.0, nats * (1.0 + 0.5 * nats))


class NoFloor:
    """A batch whose only limit is each link's own budget. The next class extends it.

    Attributes:
        solvable: 1.0 where the budgets allow the minimum rates, shape (S, 1). Elsewhere they
            are ignored.
        least: The least fractions that meet them, shape (S, K).
    """

    def __init__(self, form: InterferenceForm) -> None:
        self.least = ops.minimum(form.direct, 0.0)
        self.solvable = 1.0 + self.least[:, :1]

    def group_load(self, fraction: Tensor) -> Tensor:
        """Return how much of its shared budget each link's group uses."""
        return self.least

    def by_portion(self, values: Tensor) -> Tensor:
        """Return each link's portion of its group's budget, times the group's sum of `values`."""
        return self.least

    def by_surplus(self, slope: Tensor) -> Tensor:
        """Turn a derivative by the fractions into one by the surplus."""
        return slope

    def fractions(self, surplus: Tensor) -> Tensor:
        """Return fractions that meet the minimum rates, with as much of `surplus` as fits."""
        return ops.minimum(surplus, 1.0)


class RateFloor(NoFloor):
    """A batch with minimum rates and shared budgets.

    Attributes:
        response: (I − A)⁻¹: how every link must follow one link's surplus; (S, K, K).
    """

    def __init__(self, form: InterferenceForm) -> None:
        self.form, own = form, identity(ops, form.direct)
        alone = form.reachable * sinr_for(_SAFETY * form.min_rate) / (form.direct + TINY)
        alone = ops.minimum(alone, 2.0)
        power = ops.minimum(ops.expand_dims(alone, -1) * form.cross, _DIVERGED)
        response = own + power
        for _ in range(_SQUARINGS - 1):
            power = ops.minimum(ops.matmul(power, power), _DIVERGED)
            response = ops.minimum(response + ops.matmul(response, power), _DIVERGED)
        least = times(response, alone)
        self.solvable = ops.sign(ops.relu(CEILING - ops.max(self._loads(least), -1, keepdims=True)))
        self.least = self.solvable * least
        self.response = own + ops.expand_dims(self.solvable, -1) * (response - own)
        self._room = 1.0 - self._loads(self.least)

    def _loads(self, fraction: Tensor) -> Tensor:
        """Return the use of each link's own budget, and then of its group's; shape (S, 2·K)."""
        return ops.concatenate([fraction, self.form.group_load(fraction) / CEILING], axis=-1)

    def group_load(self, fraction: Tensor) -> Tensor:
        return self.form.group_load(fraction)

    def by_portion(self, values: Tensor) -> Tensor:
        return times(ops.transpose(self.form.shared, (0, 2, 1)), values)

    def by_surplus(self, slope: Tensor) -> Tensor:
        return times(ops.transpose(self.response, (0, 2, 1)), slope)

    def fractions(self, surplus: Tensor) -> Tensor:
        surplus = self.form.project(surplus, CEILING)
        # A link that overspends holds back those that it has to follow, each by its part in that.
        parts = self.response * ops.expand_dims(surplus, 1)
        raised = ops.sum(parts, axis=-1)
        excess = ops.relu(1.0 / (1.0 - self.least) - 1.0 / (raised + 1e-9))
        surplus = surplus / (1.0 + ops.max(parts * ops.expand_dims(excess, -1), axis=1))
        raised = times(self.response, surplus)
        overspent = ops.max(self._loads(raised) / self._room, axis=-1, keepdims=True)
        return self.least + raised / ops.maximum(overspent, 1.0)
