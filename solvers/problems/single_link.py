"""One link that spreads a budget over parallel subcarriers."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor
from solvers.errors import InputError
from solvers.problems.checks import Field
from solvers.problems.form import Form
from solvers.problems.limits import Budget, Limit
from solvers.problems.problem import Problem


class SingleLinkForm(Form):
    """`snr` is κ·gain·max_power/noise, shape (S, N)."""

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        scale = fields["max_power"]
        if "ber" in fields:
            scale = scale * (-1.5 / xp.log(5.0 * fields["ber"]))
        return cls(xp, fields["gain"] / fields["noise"] * xp.expand_dims(scale, -1))

    @staticmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        return xp.expand_dims(fields["max_power"], -1)

    def rates(self, fraction: Tensor) -> Tensor:
        return self.xp.sum(self.capacity(self.snr * fraction), axis=-1, keepdims=True)

    def spent(self, fraction: Tensor) -> Tensor:
        return self.xp.sum(fraction, axis=-1, keepdims=True)

    def power(self, fraction: Tensor) -> Tensor:
        return self.unit * self.spent(fraction)

    @property
    def limits(self) -> tuple[Limit, ...]:
        return (Budget(self.xp, self.spent),)


class SingleLink(Problem[SingleLinkForm]):
    """Maximise Σ log2(1 + κ·g·p/σ²) over N subcarriers, with Σ p ≤ max_power.

    Args:
        gain: Linear power gains, shape (S, N) or (N,).
        noise: Noise power on a subcarrier: a scalar, (N,) or (S, N).
        max_power: The budget, in the unit of `noise`: a scalar or (S,).
        ber: A target bit error rate for M-QAM, which sets κ = −1.5/ln(5·ber). Without it κ = 1.
    """

    NAME = "single-link"
    AXES = ("subcarrier",)
    FIELDS: ClassVar = {
        "noise": Field("subcarrier", 1, positive=True),
        "max_power": Field(),
        "ber": Field(positive=True, optional=True),
    }
    FORM = SingleLinkForm

    def __init__(
        self,
        gain: ArrayLike,
        *,
        noise: ArrayLike,
        max_power: ArrayLike,
        ber: ArrayLike | None = None,
    ) -> None:
        super().__init__(gain, noise=noise, max_power=max_power, ber=ber)
        if ber is not None and np.max(self.ber) >= 0.2:
            raise InputError(f"ber must be below 0.2 for κ to be positive, not {np.max(self.ber)}.")

    @property
    def power_shape(self) -> tuple[int, ...]:
        return self.shape
