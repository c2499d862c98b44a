"""K links that share one channel."""

from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor, identity, indicator
from solvers.errors import InputError
from solvers.problems.checks import CIRCUIT_POWER, MAX_RATE, MIN_RATE, WEIGHTS, Field
from solvers.problems.form import USER_COLUMNS, Form
from solvers.problems.limits import Budget, Limit, MinimumRate, OnOff
from solvers.problems.objectives import RATE, Objective
from solvers.problems.packing import Column
from solvers.problems.problem import Problem

NO_CAP = 1e4
"""A finite `max_rate` that no link reaches."""


@dataclass
class InterferenceForm(Form):
    """SINR_k = snr[k, k]·x_k / (1 + Σ_j cross[k, j]·x_j), for fractions x of the budgets.

    Attributes:
        snr: gain·max_power/noise, shape (S, K, K). The other arrays are (S, K), or None where
            the problem lacks their keyword.
        self_snr: self_gain·max_power/noise.
        portion: max_power/total_power: the part of its group's budget that a link can take.
        on_off: 1.0 where each fraction must be 0 or 1, shape (S, 1).
    """

    COLUMNS = (
        *USER_COLUMNS,
        Column("min_rate", 0.0, "min_rate"),
        Column("max_rate", NO_CAP, "max_rate"),
        Column("self_snr", 0.0, "self_gain"),
        Column("portion", 0.0, "total_power"),
        Column("groups", 0.0, "total_power"),
        Column("on_off", 0.0, "on_off"),
    )

    weights: Tensor = field()
    _: KW_ONLY
    min_rate: Tensor = None
    max_rate: Tensor = None
    self_snr: Tensor = None
    portion: Tensor = None
    groups: Tensor = None
    on_off: Tensor = None

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        noise, max_power = fields["noise"], fields["max_power"]
        snr = fields["gain"] / xp.expand_dims(noise, -1)
        snr *= xp.expand_dims(max_power, -2)
        terms = {"weights": xp.ones_like(noise), "min_rate": fields.get("min_rate")}
        if "max_rate" in fields:
            terms["max_rate"] = xp.minimum(fields["max_rate"], NO_CAP)
        if "self_gain" in fields:
            terms["self_snr"] = fields["self_gain"] / noise * max_power
        if "total_power" in fields:
            terms["portion"] = max_power / xp.expand_dims(fields["total_power"], -1)
            terms["groups"] = 1.0 * fields["groups"] if "groups" in fields else None
        if "on_off" in fields:
            terms["on_off"] = xp.expand_dims(1.0 * fields["on_off"], -1)
        return cls(xp, snr, **terms | cls.user_terms(xp, fields))

    @cached_property
    def _own(self) -> Tensor:
        return identity(self.xp, self.weights)

    @cached_property
    def direct(self) -> Tensor:
        """Each link's own SNR, shape (S, K)."""
        if self.xp is np:
            return np.diagonal(self.snr, axis1=1, axis2=2).copy()
        return self.xp.sum(self.snr * self._own, axis=-1)

    @cached_property
    def cross(self) -> Tensor:
        """The SNRs of interference [receiver, transmitter]: `snr`, with `self_snr` or zero on its
        diagonal, so that no sum has to cancel a strong signal."""
        if self.xp is np:
            cross, own = self.snr.copy(), np.arange(self.snr.shape[-1])
            cross[:, own, own] = 0.0 if self.self_snr is None else self.self_snr
            return cross
        cross = self.snr * (1.0 - self._own)
        if self.self_snr is None:
            return cross
        return cross + self._own * self.xp.expand_dims(self.self_snr, -1)

    @cached_property
    def reachable(self) -> Tensor:
        live = self.xp.sign(self.direct)
        return live if self.max_rate is None else live * self.xp.sign(self.max_rate)

    def disturbance(self, candidates: Tensor) -> Tensor:
        """Return noise plus interference, over noise, for several allocations (S, C, K)."""
        return 1.0 + self.xp.matmul(candidates, self.xp.transpose(self.cross, (0, 2, 1)))

    def candidate_rates(self, candidates: Tensor) -> Tensor:
        """Return each link's rate under several allocations, shape (S, C, K)."""
        xp = self.xp
        signal = candidates * xp.expand_dims(self.direct, 1)
        rates = self.capacity(signal / self.disturbance(candidates))
        return (
            rates if self.max_rate is None else xp.minimum(rates, xp.expand_dims(self.max_rate, 1))
        )

    def candidate_sum_rates(self, candidates: Tensor) -> Tensor:
        """Return the weighted sum rate of several allocations, shape (S, C)."""
        weights = self.xp.expand_dims(self.weights, 1)
        return self.xp.sum(weights * self.candidate_rates(candidates), axis=-1)

    def rates(self, fraction: Tensor) -> Tensor:
        return self.candidate_rates(self.xp.expand_dims(fraction, 1))[:, 0]

    @cached_property
    def shared(self) -> Tensor:
        """The part of link k's `total_power` that link j takes at full power, shape (S, K, K)."""
        xp = self.xp
        groups = xp.ones_like(self.portion) if self.groups is None else self.groups
        together = indicator(xp, xp.expand_dims(groups, 2), xp.expand_dims(groups, 1))
        return together * xp.expand_dims(self.portion, 1)

    def group_load(self, fraction: Tensor) -> Tensor:
        """Return how much of its `total_power` each link's group uses, shape (S, K)."""
        return self.xp.sum(self.shared * self.xp.expand_dims(fraction, 1), axis=-1)

    @property
    def limits(self) -> tuple[Limit, ...]:
        xp, limits = self.xp, list(super().limits)
        if self.on_off is not None:
            limits.append(OnOff(xp, self.on_off, None if self.portion is None else self.shared))
        if self.portion is not None:
            limits.append(Budget(xp, self.group_load, self._unless_on_off))
        if self.min_rate is not None:
            limits.append(MinimumRate(xp, self.rates, self.min_rate))
        return tuple(limits)

    def _unless_on_off(self, factor: Tensor) -> Tensor:
        """`OnOff` has kept to the shared budgets, and its powers may not be scaled."""
        return factor if self.on_off is None else self.xp.maximum(factor, self.on_off)


class Interference(Problem[InterferenceForm]):
    """Choose the powers p ≤ max_power of K links, whose rates are log2(1 + SINR).

    SINR_k = gain[k, k]·p_k / (noise_k + self_gain_k·p_k + Σ_{j≠k} gain[k, j]·p_j). Unless said
    otherwise, a keyword is a scalar, (K,) or (S, K), and a power is in the unit of `noise`.

    Args:
        gain: Linear power gains [receiver, transmitter], shape (S, K, K) or (K, K).
        noise: Noise power at each receiver.
        max_power: Each transmitter's budget.
        weights: Each link's weight in the objective. Without them all are 1.
        objective: "rate", "max-min", "proportional-fair", "efficiency", "global-efficiency",
            "power" or an `Objective`.
        circuit_power: What each link draws besides transmit power, for the efficiencies.
        min_rate: The rate that each link must get, in bit/s/Hz.
        max_rate: Where each link's rate is capped, as by the highest modulation.
        total_power: The budget that each group of links shares: a scalar or (S,).
        groups: A whole number for each link, the same within a group. Without them, one group.
        self_gain: The gain with which a link hears its own power as interference.
        on_off: Whether each power must be zero or `max_power`.
    """

    NAME = "interference"
    AXES = ("rx", "tx")
    FIELDS: ClassVar = {
        "noise": Field("receiver", 1, positive=True),
        "max_power": Field("transmitter", 2),
        "weights": WEIGHTS,
        "circuit_power": CIRCUIT_POWER,
        "min_rate": MIN_RATE,
        "max_rate": MAX_RATE,
        "total_power": Field(
            positive=True, unbounded=True, neutral=np.inf, further=True, dimension=(0, 1)
        ),
        "groups": Field("link", 1, neutral=0, dtype=np.int64),
        "self_gain": Field("link", 1, neutral=0.0, further=True, dimension=(1, -1)),
        "on_off": Field(neutral=False, further=True, dtype=np.bool_),
    }
    FORM = InterferenceForm

    def __init__(
        self,
        gain: ArrayLike,
        *,
        noise: ArrayLike,
        max_power: ArrayLike,
        weights: ArrayLike | None = None,
        objective: str | Objective = "rate",
        circuit_power: ArrayLike | None = None,
        min_rate: ArrayLike | None = None,
        max_rate: ArrayLike | None = None,
        total_power: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        self_gain: ArrayLike | None = None,
        on_off: bool = False,
    ) -> None:
        super().__init__(
            gain,
            noise=noise,
            max_power=max_power,
            weights=weights,
            objective=objective,
            circuit_power=circuit_power,
            min_rate=min_rate,
            max_rate=max_rate,
            total_power=total_power,
            groups=groups,
            self_gain=self_gain,
            on_off=on_off,
        )
        if groups is not None and total_power is None:
            raise InputError("groups says which links share total_power, so give that too.")
        if "on_off" in self._arrays and self.objective != RATE:
            raise InputError(f'on_off goes with the objective "rate", not {self.objective!r}.')

    def _fits(self, sample_shape: tuple[int, ...]) -> bool:
        return sample_shape[0] == sample_shape[1]

    def _expected_shape(self) -> str:
        return "(sample, rx, tx) with as many receivers as transmitters"

    @property
    def power_shape(self) -> tuple[int, ...]:
        return self.shape[:2]
