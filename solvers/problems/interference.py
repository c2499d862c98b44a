"""K links that share one channel."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor, identity
from solvers.problems.checks import Field
from solvers.problems.form import Form
from solvers.problems.problem import Problem


@dataclass
class InterferenceForm(Form):
    """`snr` is gain·max_power/noise, shape (S, K, K); `weights` has shape (S, K).

    Packed, it has shape (S, K, K + 1), with the weights in the last column.
    """

    weights: Tensor

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        noise = fields["noise"]
        snr = fields["gain"] / xp.expand_dims(noise, -1) * xp.expand_dims(fields["max_power"], -2)
        return cls(xp, snr, fields["weights"] if "weights" in fields else xp.ones_like(noise))

    @classmethod
    def unpack(cls, xp: Namespace, packed: Tensor) -> Self:
        return cls(xp, packed[:, :, :-1], packed[:, :, -1])

    def pack(self) -> Tensor:
        return self.xp.concatenate([self.snr, self.xp.expand_dims(self.weights, -1)], axis=-1)

    @staticmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        return fields["max_power"]

    @cached_property
    def _own(self) -> Tensor:
        return identity(self.xp, self.weights)

    @cached_property
    def direct(self) -> Tensor:
        """Each link's own SNR, shape (S, K)."""
        return self.xp.sum(self.snr * self._own, axis=-1)

    @cached_property
    def cross(self) -> Tensor:
        """`snr` with a zero diagonal, so that no sum has to cancel a strong signal."""
        return self.snr * (1.0 - self._own)

    def disturbance(self, candidates: Tensor) -> Tensor:
        """Return noise plus interference, over noise, for several allocations (S, C, K)."""
        return 1.0 + self.xp.matmul(candidates, self.xp.transpose(self.cross, (0, 2, 1)))

    def candidate_rates(self, candidates: Tensor) -> Tensor:
        """Return each link's rate under several allocations, shape (S, C, K)."""
        signal = candidates * self.xp.expand_dims(self.direct, 1)
        return self.capacity(signal / self.disturbance(candidates))

    def candidate_sum_rates(self, candidates: Tensor) -> Tensor:
        """Return the weighted sum rate of several allocations, shape (S, C)."""
        weights = self.xp.expand_dims(self.weights, 1)
        return self.xp.sum(weights * self.candidate_rates(candidates), axis=-1)

    def rates(self, fraction: Tensor) -> Tensor:
        return self.candidate_rates(self.xp.expand_dims(fraction, 1))[:, 0]

    def sum_rate(self, fraction: Tensor) -> Tensor:
        return self.candidate_sum_rates(self.xp.expand_dims(fraction, 1))[:, 0]

    def spent(self, fraction: Tensor) -> Tensor:
        return fraction

    def project(self, fraction: Tensor, ceiling: float = 1.0) -> Tensor:
        return self.xp.clip(fraction, 0.0, 1.0)


class Interference(Problem[InterferenceForm]):
    """Maximise Σ w·log2(1 + SINR) over K links, with each p ≤ max_power.

    Args:
        gain: Linear power gains [receiver, transmitter], shape (S, K, K) or (K, K).
        noise: Noise power at each receiver: a scalar, (K,) or (S, K).
        max_power: Each transmitter's budget, in the unit of `noise`: a scalar, (K,) or (S, K).
        weights: Each link's weight in the sum rate, (K,) or (S, K). Without them all are 1.
    """

    NAME = "interference"
    AXES = ("rx", "tx")
    FIELDS: ClassVar = {
        "noise": Field("receiver", 1, positive=True),
        "max_power": Field("transmitter", 2),
        "weights": Field("link", 1, optional=True),
    }
    FORM = InterferenceForm

    def __init__(
        self,
        gain: ArrayLike,
        *,
        noise: ArrayLike,
        max_power: ArrayLike,
        weights: ArrayLike | None = None,
    ) -> None:
        super().__init__(gain, noise=noise, max_power=max_power, weights=weights)

    def _fits(self, sample_shape: tuple[int, ...]) -> bool:
        return sample_shape[0] == sample_shape[1]

    def _expected_shape(self) -> str:
        return "(sample, rx, tx) with as many receivers as transmitters"

    @property
    def power_shape(self) -> tuple[int, ...]:
        return self.shape[:2]
