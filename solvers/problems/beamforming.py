"""One station with several antennas, and users with one each."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor, identity
from solvers.problems.checks import CIRCUIT_POWER, MIN_RATE, WEIGHTS, Field
from solvers.problems.form import USER_COLUMNS, Form
from solvers.problems.limits import Budget, Limit, MinimumRate
from solvers.problems.objectives import Objective
from solvers.problems.packing import Column
from solvers.problems.problem import PIECE_VALUES, Problem


@dataclass
class BeamformingForm(Form):
    """SINR_u = |h_u·x_u|² / (1 + Σ_{j≠u} |h_u·x_j|²), for beams x over the root of the budget.

    Attributes:
        snr: h = channel·√(max_power/noise), an amplitude. Like x it has shape (S, U, M, 2).
        min_rate: Shape (S, U), or None.
    """

    COLUMNS = (*USER_COLUMNS, Column("min_rate", 0.0, "min_rate"))
    COMPLEX = True

    weights: Tensor = field()
    _: KW_ONLY
    min_rate: Tensor = None

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        noise = fields["noise"]
        scale = xp.sqrt(xp.expand_dims(fields["max_power"], -1)) / xp.sqrt(noise)
        snr = fields["gain"] * xp.expand_dims(xp.expand_dims(scale, -1), -1)
        terms = {"weights": xp.ones_like(noise), "min_rate": fields.get("min_rate")}
        return cls(xp, snr, **terms | cls.user_terms(xp, fields))

    @staticmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        return xp.reshape(xp.sqrt(fields["max_power"]), (-1, 1, 1, 1))

    @cached_property
    def direct(self) -> Tensor:
        """Each user's SNR with the whole budget on its matched beam, ‖h‖²; shape (S, U)."""
        return self._by_user(self.xp.square(self.snr))

    def received(self, fraction: Tensor) -> tuple[Tensor, Tensor]:
        """Return each user's signal and interference over the noise, each (S, U)."""
        xp = self.xp
        real, imag = self.snr[:, :, :, 0], self.snr[:, :, :, 1]
        beams = xp.concatenate([fraction[:, :, :, 0], fraction[:, :, :, 1]], axis=2)
        beams = xp.transpose(beams, (0, 2, 1))
        in_phase = xp.matmul(xp.concatenate([real, -imag], axis=2), beams)
        quadrature = xp.matmul(xp.concatenate([imag, real], axis=2), beams)
        heard, own = xp.square(in_phase) + xp.square(quadrature), identity(xp, self.weights)
        return xp.sum(heard * own, axis=2), xp.sum(heard * (1.0 - own), axis=2)

    def rates(self, fraction: Tensor) -> Tensor:
        signal, interference = self.received(fraction)
        return self.capacity(signal / (1.0 + interference))

    def spent(self, fraction: Tensor) -> Tensor:
        return self.xp.sum(self._by_user(self.xp.square(fraction)), axis=1, keepdims=True)

    @property
    def limits(self) -> tuple[Limit, ...]:
        xp = self.xp
        budget = Budget(xp, self.spent, lambda factor: xp.reshape(xp.sqrt(factor), (-1, 1, 1, 1)))
        rates = () if self.min_rate is None else (MinimumRate(xp, self.rates, self.min_rate),)
        return (budget, *rates)

    def even(self) -> Tensor:
        """Return each user's matched beam, the conjugate of its channel, with norm 1."""
        xp = self.xp
        norm = xp.sqrt(self.direct) + (1.0 - self.reachable)
        conjugate = xp.stack([self.snr[:, :, :, 0], -self.snr[:, :, :, 1]], axis=-1)
        return conjugate / xp.expand_dims(xp.expand_dims(norm, -1), -1)


class Beamforming(Problem[BeamformingForm]):
    """Choose complex beams v, shape (S, U, M), for U users on M antennas, with Σ |v|² ≤ max_power.

    From stream j, user u receives Σ_m channel[u, m]·v[j, m], with no conjugate. Its rate is
    log2(1 + SINR), with the other streams as interference, and its power is Σ_m |v[u, m]|².
    Unless said otherwise, a keyword is a scalar, (U,) or (S, U).

    Args:
        channel: Amplitudes [user, antenna], complex or real; shape (S, U, M) or (U, M).
        noise: Noise power at each user.
        max_power: The station's budget, in the unit of `noise`: a scalar or (S,).
        weights: Each user's weight in the objective. Without them all are 1.
        objective: "rate", "max-min", "proportional-fair", "efficiency", "global-efficiency",
            "power" or an `Objective`.
        circuit_power: What is drawn for each user besides transmit power, for the efficiencies.
        min_rate: The rate that each user must get, in bit/s/Hz.
    """

    NAME = "beamforming"
    AXES = ("user", "antenna")
    CHANNEL = "channel"
    FIELDS: ClassVar = {
        "noise": Field("user", 1, positive=True),
        "max_power": Field(),
        "weights": WEIGHTS,
        "circuit_power": CIRCUIT_POWER,
        "min_rate": MIN_RATE,
    }
    FORM = BeamformingForm

    def __init__(
        self,
        channel: ArrayLike,
        *,
        noise: ArrayLike,
        max_power: ArrayLike,
        weights: ArrayLike | None = None,
        objective: str | Objective = "rate",
        circuit_power: ArrayLike | None = None,
        min_rate: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            channel,
            noise=noise,
            max_power=max_power,
            weights=weights,
            objective=objective,
            circuit_power=circuit_power,
            min_rate=min_rate,
        )

    @property
    def power_shape(self) -> tuple[int, ...]:
        return self.shape

    def pieces(self, samples: int | None = None, first: int = 0) -> Iterator[slice]:
        """Yield slices of the samples. By default their U by U arrays stay in cache too."""
        fitting = PIECE_VALUES // (self.shape[1] * max(self.shape[1:]))
        return super().pieces(samples or max(fitting, 1), first)
