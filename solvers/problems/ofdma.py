"""One station that gives each subcarrier to one of its users."""

import dataclasses
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor
from solvers.problems.checks import MAX_RATE, WEIGHTS, Field
from solvers.problems.form import Form
from solvers.problems.interference import NO_CAP
from solvers.problems.limits import Budget, Limit, OneUser
from solvers.problems.multi_cell_ofdma import MultiCellOFDMAForm
from solvers.problems.problem import Problem


@dataclass
class OFDMAForm(Form):
    """`snr` is gain·max_power/noise, shape (S, U, N).

    Packed, the form is `snr` alone; or, if it has weights or caps, its `cell` packed.
    """

    _: KW_ONLY
    max_rate: Tensor = NO_CAP

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        snr = fields["gain"] * (cls.budgets(xp, fields) / xp.expand_dims(fields["noise"], -1))
        return cls(xp, snr, **{name: fields[name] for name in _FURTHER if name in fields})

    @cached_property
    def cell(self) -> MultiCellOFDMAForm:
        """The same problem as the only one of several cells."""
        xp = self.xp
        zero = xp.minimum(self.snr[:, :, 0], 0.0)
        terms = {
            "weights": zero + self.weights,
            "max_rate": xp.minimum(zero + self.max_rate, NO_CAP),
        }
        return MultiCellOFDMAForm(xp, xp.expand_dims(self.snr, 2), serving=zero, **terms)

    def pack(self) -> Tensor:
        if self.xp is np:
            plain = bool(np.all(self.weights == 1) and np.all(self.max_rate >= NO_CAP))
        else:
            plain = isinstance(self.weights, float) and isinstance(self.max_rate, float)
        return self.snr if plain else self.cell.pack()

    @classmethod
    def unpack(cls, xp: Namespace, packed: Tensor, *served: Any) -> Self:  # type: ignore[override]
        if len(packed.shape) == 3:
            return cls(xp, packed)
        cell = MultiCellOFDMAForm.unpack(xp, packed, ("rate",))
        return cls(xp, cell.snr[:, :, 0], weights=cell.weights, max_rate=cell.max_rate)

    @staticmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        return xp.reshape(fields["max_power"], (-1, 1, 1))

    @cached_property
    def reachable(self) -> Tensor:
        return self.cell.reachable

    def rates(self, fraction: Tensor) -> Tensor:
        return self.xp.sum(self.cell.capped(self.snr * fraction), axis=-1)

    def spent(self, fraction: Tensor) -> Tensor:
        return self.xp.sum(self.xp.sum(fraction, axis=1), axis=-1, keepdims=True)

    @property
    def limits(self) -> tuple[Limit, ...]:
        xp = self.xp
        return (OneUser(xp), Budget(xp, self.spent, lambda factor: xp.expand_dims(factor, -1)))

    def even(self) -> Tensor:
        """Return round robin: subcarrier n goes to user n modulo U."""
        return self.cell.even()


_FURTHER = {"weights": dataclasses.replace(WEIGHTS, further=True), "max_rate": MAX_RATE}


class OFDMA(Problem[OFDMAForm]):
    """Maximise Σ w·min(log2(1 + g·p/σ²), max_rate), with one user a subcarrier and Σ p ≤ max_power.

    Args:
        gain: Linear power gains, shape (S, U, N) or (U, N).
        noise: Noise power on a subcarrier: a scalar, (U,) or (S, U).
        max_power: The station's budget, in the unit of `noise`: a scalar or (S,).
        weights: Each user's w, shaped as `noise`. Without them all are 1.
        max_rate: The cap on each subcarrier in bit/s/Hz, as by the highest modulation; shaped
            as `noise`.
    """

    NAME = "ofdma"
    AXES = ("user", "subcarrier")
    FIELDS: ClassVar = {"noise": Field("user", 1, positive=True), "max_power": Field()} | _FURTHER
    FORM = OFDMAForm

    def __init__(
        self,
        gain: ArrayLike,
        *,
        noise: ArrayLike,
        max_power: ArrayLike,
        weights: ArrayLike | None = None,
        max_rate: ArrayLike | None = None,
    ) -> None:
        super().__init__(gain, noise=noise, max_power=max_power, weights=weights, max_rate=max_rate)

    @property
    def power_shape(self) -> tuple[int, ...]:
        return self.shape
