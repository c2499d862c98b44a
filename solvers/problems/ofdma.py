"""One station that gives each subcarrier to one of its users."""

from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor, indicator, positions
from solvers.problems.checks import Field
from solvers.problems.form import Form
from solvers.problems.limits import Budget, Limit, OneUser
from solvers.problems.problem import Problem


class OFDMAForm(Form):
    """`snr` is gain·max_power/noise, shape (S, U, N)."""

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        noise = xp.expand_dims(fields["noise"], -1)
        return cls(xp, fields["gain"] * (cls.budgets(xp, fields) / noise))

    @staticmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        return xp.reshape(fields["max_power"], (-1, 1, 1))

    def rates(self, fraction: Tensor) -> Tensor:
        return self.xp.sum(self.capacity(self.snr * fraction), axis=-1)

    def spent(self, fraction: Tensor) -> Tensor:
        return self.xp.sum(self.xp.sum(fraction, axis=1), axis=-1, keepdims=True)

    @property
    def limits(self) -> tuple[Limit, ...]:
        xp = self.xp
        return (OneUser(xp), Budget(xp, self.spent, lambda factor: xp.expand_dims(factor, -1)))

    def even(self) -> Tensor:
        """Return round robin: subcarrier n goes to user n modulo U."""
        xp, ones = self.xp, super().even()
        user, subcarrier = xp.cumsum(ones, axis=1) - 1.0, positions(xp, ones)
        return indicator(xp, xp.mod(subcarrier, xp.sum(ones, axis=1, keepdims=True)), user)


class OFDMA(Problem[OFDMAForm]):
    """Maximise Σ log2(1 + g·p/σ²), with one user a subcarrier and Σ p ≤ max_power.

    Args:
        gain: Linear power gains, shape (S, U, N) or (U, N).
        noise: Noise power on a subcarrier: a scalar, (U,) or (S, U).
        max_power: The station's budget, in the unit of `noise`: a scalar or (S,).
    """

    NAME = "ofdma"
    AXES = ("user", "subcarrier")
    FIELDS: ClassVar = {"noise": Field("user", 1, positive=True), "max_power": Field()}
    FORM = OFDMAForm

    def __init__(self, gain: ArrayLike, *, noise: ArrayLike, max_power: ArrayLike) -> None:
        super().__init__(gain, noise=noise, max_power=max_power)

    @property
    def power_shape(self) -> tuple[int, ...]:
        return self.shape
