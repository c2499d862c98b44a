"""Device-to-device pairs that reuse the channels of a cellular link."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from solvers.arrays import TINY, Namespace, Tensor, identity, indicator
from solvers.errors import InputError
from solvers.problems.checks import Field
from solvers.problems.form import TOLERANCE, Form
from solvers.problems.problem import Problem
from solvers.support.options import checked_choice

OBJECTIVES = ("rate", "efficiency", "power")


@dataclass
class D2DForm(Form):
    """The pairs alone, with the cellular transmitter counted as noise.

    Attributes:
        snr: gain·max_power/(noise + cellular interference), shape (S, K, K, M).
        leak: Interference at the cellular receiver at full budget, over its limit; (S, K, M).
        min_rate: Shape (S, K).
        budget: Each pair's budget over the largest, shape (S, K).
        circuit: Circuit power over the largest budget, shape (S, K).
        objective: A position in `OBJECTIVES`, shape (S,).

    Packed, it has shape (S, K, K + 5, M), with the last five in that order after the transmitters.
    """

    leak: Tensor
    min_rate: Tensor
    budget: Tensor
    circuit: Tensor
    objective: Tensor

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        gain, max_power = fields["gain"], fields["max_power"]
        budgets = cls.budgets(xp, fields)
        cellular = gain[:, 1:, 0] * xp.expand_dims(fields["cellular_power"], 1)
        floor = xp.expand_dims(fields["noise"], -1) + cellular
        largest = xp.max(max_power, axis=-1, keepdims=True)
        unit = xp.where(largest > 0.0, largest, xp.ones_like(largest))
        return cls(
            xp,
            snr=gain[:, 1:, 1:] / xp.expand_dims(floor, 2) * xp.expand_dims(budgets, 1),
            leak=gain[:, 0, 1:] / xp.expand_dims(fields["interference_limit"], 1) * budgets,
            min_rate=fields["min_rate"],
            budget=max_power / unit,
            circuit=fields["circuit_power"] / unit,
            # Never zero times an array, which LiteRT folds into one of no size.
            objective=xp.sign(unit[:, 0]) * (OBJECTIVES.index(fields["objective"]) + 1.0) - 1.0,
        )

    @classmethod
    def unpack(cls, xp: Namespace, packed: Tensor) -> Self:
        min_rate, budget, circuit = (packed[:, :, column, 0] for column in (-4, -3, -2))
        snr, leak, objective = packed[:, :, :-5], packed[:, :, -5], packed[:, 0, -1, 0]
        return cls(xp, snr, leak, min_rate, budget, circuit, objective)

    def pack(self) -> Tensor:
        xp = self.xp
        per_pair = (self.min_rate, self.budget, self.circuit, xp.expand_dims(self.objective, -1))
        columns = [xp.ones_like(self.leak) * xp.expand_dims(column, -1) for column in per_pair]
        return xp.concatenate([self.snr, xp.stack([self.leak, *columns], axis=2)], axis=2)

    @staticmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        return xp.expand_dims(fields["max_power"], -1)

    @cached_property
    def _own(self) -> Tensor:
        return self.xp.expand_dims(identity(self.xp, self.min_rate), -1)

    @cached_property
    def direct(self) -> Tensor:
        """Each pair's own SNR, shape (S, K, M)."""
        return self.xp.sum(self.snr * self._own, axis=2)

    @cached_property
    def cross(self) -> Tensor:
        """`snr` with each pair's own entries at zero."""
        return self.snr * (1.0 - self._own)

    def pursues(self, objective: str) -> Tensor:
        """Return 1.0 for the samples that have this objective and 0.0 for the rest."""
        return indicator(self.xp, self.objective, float(OBJECTIVES.index(objective)))

    def disturbance(self, fraction: Tensor) -> Tensor:
        """Return noise plus interference, over noise, shape (S, K, M)."""
        return 1.0 + self.xp.sum(self.cross * self.xp.expand_dims(fraction, 1), axis=2)

    def rates(self, fraction: Tensor) -> Tensor:
        sinr = self.direct * fraction / self.disturbance(fraction)
        return self.xp.sum(self.capacity(sinr), axis=-1)

    def spent(self, fraction: Tensor) -> Tensor:
        return self.xp.sum(fraction, axis=-1)

    def leaked(self, fraction: Tensor) -> Tensor:
        """Return the interference at the cellular receiver over its limit, shape (S, M)."""
        return self.xp.sum(self.leak * fraction, axis=1)

    def efficiency(self, fraction: Tensor) -> Tensor:
        """Return Σ rate/(power + circuit power), with power in units of the largest budget."""
        drawn = self.xp.maximum(self.budget * self.spent(fraction) + self.circuit, TINY)
        return self.xp.sum(self.rates(fraction) / drawn, axis=-1)

    def total_power(self, fraction: Tensor) -> Tensor:
        """Return the power of all pairs, in units of the largest budget."""
        return self.xp.sum(self.budget * self.spent(fraction), axis=-1)

    def value(self, fraction: Tensor) -> Tensor:
        return (
            self.pursues("rate") * self.sum_rate(fraction)
            + self.pursues("efficiency") * self.efficiency(fraction)
            + self.pursues("power") * self.total_power(fraction)
        )

    def project(self, fraction: Tensor, ceiling: float = 1.0) -> Tensor:
        """Scale each pair to its budget, then each channel to its interference limit."""
        xp = self.xp
        fraction = xp.maximum(fraction, 0.0)
        fraction = fraction * xp.expand_dims(self.shrink(self.spent(fraction), ceiling), -1)
        return fraction * xp.expand_dims(self.shrink(self.leaked(fraction), ceiling), 1)

    def satisfied(self, fraction: Tensor) -> Tensor:
        xp = self.xp
        return xp.logical_and(
            xp.all(self.leaked(fraction) <= 1 + TOLERANCE, axis=-1),
            xp.all(self.rates(fraction) >= self.min_rate * (1 - TOLERANCE), axis=-1),
        )


class D2D(Problem[D2DForm]):
    """Optimise K pairs on M channels, under budgets, an interference limit and minimum rates.

    Args:
        gain: Linear power gains [receiver, transmitter, channel], shape (S, 1+K, 1+K, M) or
            (1+K, 1+K, M). Index 0 is the cellular link.
        noise: Noise power on a channel at each pair: a scalar, (K,) or (S, K).
        max_power: Each pair's budget, in the unit of `noise`: a scalar, (K,) or (S, K).
        cellular_power: The cellular transmitter's power on each channel: a scalar, (M,) or (S, M).
        interference_limit: The most that the cellular receiver may hear from the pairs on each
            channel: a scalar, (M,) or (S, M). Infinity sets no limit.
        min_rate: The rate that each pair must get, in bit/s/Hz: a scalar, (K,) or (S, K).
        circuit_power: What each pair draws besides transmit power: a scalar, (K,) or (S, K).
        objective: "rate" maximises the sum rate, "efficiency" maximises
            Σ rate/(power + circuit_power), and "power" minimises the total power.
    """

    NAME = "d2d"
    AXES = ("rx", "tx", "channel")
    FIELDS: ClassVar = {
        "noise": Field("pair", 1, skip=1, positive=True),
        "max_power": Field("pair", 2, skip=1),
        "cellular_power": Field("channel", 3),
        "interference_limit": Field("channel", 3, positive=True, unbounded=True),
        "min_rate": Field("pair", 1, skip=1),
        "circuit_power": Field("pair", 2, skip=1),
    }
    FORM = D2DForm

    def __init__(
        self,
        gain: ArrayLike,
        *,
        noise: ArrayLike,
        max_power: ArrayLike,
        cellular_power: ArrayLike,
        interference_limit: ArrayLike,
        min_rate: ArrayLike = 0.0,
        circuit_power: ArrayLike = 0.0,
        objective: str = "rate",
    ) -> None:
        checked_choice("objective", objective, OBJECTIVES)
        limits = {
            "noise": noise,
            "max_power": max_power,
            "cellular_power": cellular_power,
            "interference_limit": interference_limit,
            "min_rate": min_rate,
            "circuit_power": circuit_power,
        }
        super().__init__(gain, **limits)
        if objective == "efficiency" and not self._arrays["circuit_power"].all():
            raise InputError(
                "the efficiency objective needs a positive circuit_power: "
                "without one it only grows as the power falls."
            )
        self._settings["objective"] = objective
        self.minimised = objective == "power"

    def _fits(self, sample_shape: tuple[int, ...]) -> bool:
        return sample_shape[0] == sample_shape[1] >= 2

    def _expected_shape(self) -> str:
        return "(sample, 1+K, 1+K, channel) for a cellular link and K ≥ 1 pairs"

    @property
    def power_shape(self) -> tuple[int, ...]:
        samples, links, _, channels = self.shape
        return (samples, links - 1, channels)
