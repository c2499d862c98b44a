"""Stations that share N subcarriers, each serving its users in turn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor
from solvers.errors import InputError
from solvers.problems.cells import Cells, CellsForm, membership
from solvers.problems.checks import Field
from solvers.problems.limits import TOLERANCE


def _equal_shares(xp: Namespace, member: Tensor) -> Tensor:
    return 1.0 / xp.sum(member * xp.sum(member, axis=1, keepdims=True), axis=-1)


@dataclass
class MultiCellForm(CellsForm):
    """Cells whose users have fixed shares α of the time.

    Packed, the form has shape (S, U, B, N + 1), with `airtime` after the subcarriers.
    """

    airtime: Tensor

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        member = membership(xp, fields["serving"], fields["max_power"])
        shares = fields["shares"] if "shares" in fields else _equal_shares(xp, member)
        return cls(xp, cls.snr_of(xp, fields), member * xp.expand_dims(shares, -1))

    @classmethod
    def unpack(cls, xp: Namespace, packed: Tensor, *served: Any) -> Self:  # type: ignore[override]
        return cls(xp, packed[:, :, :, :-1], packed[:, :, :, -1])

    def pack(self) -> Tensor:
        return self.xp.concatenate([self.snr, self.xp.expand_dims(self.airtime, -1)], axis=-1)

    @cached_property
    def shares(self) -> Tensor:
        """Each user's α, shape (S, U)."""
        return self.xp.sum(self.airtime, axis=-1)

    @cached_property
    def member(self) -> Tensor:
        """One where a station serves a user for some of the time, shape (S, U, B)."""
        return self.xp.sign(self.airtime)

    def rates(self, fraction: Tensor) -> Tensor:
        return self.shares * self.xp.sum(self.capacity(self.sinr(fraction)), axis=-1)


class MultiCell(Cells[MultiCellForm]):
    """Maximise Σ α·log2(1 + SINR), with Σ α·p ≤ max_power at each station.

    A user hears every other station at that station's time-averaged power on the subcarrier.
    Time shares are given, and only power is chosen: `MultiCellOFDMA` also schedules the users.

    Args:
        gain: Linear power gains, shape (S, U, B, N) or (U, B, N).
        noise: Noise power on a subcarrier: a scalar, (U,) or (S, U).
        max_power: Each station's budget, in the unit of `noise`: a scalar, (B,) or (S, B).
        serving: Each user's station, counted from 0: (U,) or (S, U). Without it, the station
            with the highest mean gain.
        shares: Each user's share α of its station's time: (U,) or (S, U). Without them, equal
            within a cell.
    """

    NAME = "multicell"
    FIELDS: ClassVar = Cells.FIELDS | {"shares": Field("user", 1, optional=True)}
    FORM = MultiCellForm

    def __init__(
        self,
        gain: ArrayLike,
        *,
        noise: ArrayLike,
        max_power: ArrayLike,
        serving: ArrayLike | None = None,
        shares: ArrayLike | None = None,
    ) -> None:
        super().__init__(gain, noise=noise, max_power=max_power, serving=serving, shares=shares)
        member = membership(np, self.fields()["serving"], self.fields()["max_power"])
        if shares is None:
            self._derive("shares", _equal_shares(np, member))
        busiest = np.einsum("su,sub->sb", self.fields()["shares"], member).max()
        if busiest > 1 + TOLERANCE:
            raise InputError(f"shares must add up to at most 1 in each cell, not {busiest:.4g}.")
