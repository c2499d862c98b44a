"""Device-to-device pairs that reuse the channels of a cellular link."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor, identity
from solvers.problems.checks import Field
from solvers.problems.form import USER_COLUMNS, Form
from solvers.problems.limits import Budget, Limit, MinimumRate
from solvers.problems.objectives import Objective
from solvers.problems.packing import Column
from solvers.problems.problem import Problem

OBJECTIVES = ("rate", "efficiency", "power")
"""Those for which networks have been trained."""


@dataclass
class D2DForm(Form):
    """The pairs alone, with the cellular transmitter counted as noise.

    On channel m, SINR_k = snr[k, k, m]·x_km / (1 + Σ_{j≠k} snr[k, j, m]·x_jm).

    Attributes:
        snr: gain·max_power/(noise + cellular interference), shape (S, K, K, M).
        leak: Interference at the cellular receiver at full budget, over its limit; (S, K, M).
        min_rate: Shape (S, K).
    """

    COLUMNS = (Column("leak", wide=True), Column("min_rate"), *USER_COLUMNS[1:])

    leak: Tensor
    min_rate: Tensor

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        gain, budgets = fields["gain"], cls.budgets(xp, fields)
        cellular = gain[:, 1:, 0] * xp.expand_dims(fields["cellular_power"], 1)
        floor = xp.expand_dims(fields["noise"], -1) + cellular
        return cls(
            xp,
            snr=gain[:, 1:, 1:] / xp.expand_dims(floor, 2) * xp.expand_dims(budgets, 1),
            leak=gain[:, 0, 1:] / xp.expand_dims(fields["interference_limit"], 1) * budgets,
            min_rate=fields["min_rate"],
            **cls.user_terms(xp, fields),
        )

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

    @property
    def snr_like_gain(self) -> Tensor:
        """Row 0 is `leak`. Column 0 is zero, as the cellular transmitter is in the noise."""
        heard = self.xp.concatenate([self.xp.expand_dims(self.leak, 1), self.snr], axis=1)
        return self.xp.pad(heard, ((0, 0), (0, 0), (1, 0), (0, 0)))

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

    @property
    def limits(self) -> tuple[Limit, ...]:
        """Each pair's budget, each channel's interference limit, and the minimum rates."""
        xp = self.xp
        return (
            Budget(xp, self.spent, lambda factor: xp.expand_dims(factor, -1)),
            Budget(xp, self.leaked, lambda factor: xp.expand_dims(factor, 1)),
            MinimumRate(xp, self.rates, self.min_rate),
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
        objective: As for `Interference`, with every weight 1.
    """

    NAME = "d2d"
    AXES = ("rx", "tx", "channel")
    FIELDS: ClassVar = {
        "noise": Field("pair", 1, skip=1, positive=True),
        "max_power": Field("pair", 2, skip=1),
        "cellular_power": Field("channel", 3, dimension=(0, 1)),
        "interference_limit": Field("channel", 3, positive=True, unbounded=True, dimension=(1, 0)),
        "min_rate": Field("pair", 1, skip=1),
        "circuit_power": Field("pair", 2, skip=1, dimension=(0, 1)),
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
        objective: str | Objective = "rate",
    ) -> None:
        super().__init__(
            gain,
            noise=noise,
            max_power=max_power,
            cellular_power=cellular_power,
            interference_limit=interference_limit,
            min_rate=min_rate,
            circuit_power=circuit_power,
            objective=objective,
        )
        self._settings.setdefault("objective", objective)  # label folders' digests hold it

    def _fits(self, sample_shape: tuple[int, ...]) -> bool:
        return sample_shape[0] == sample_shape[1] >= 2

    def _expected_shape(self) -> str:
        return "(sample, 1+K, 1+K, channel) for a cellular link and K ≥ 1 pairs"

    @property
    def power_shape(self) -> tuple[int, ...]:
        samples, links, _, channels = self.shape
        return (samples, links - 1, channels)
