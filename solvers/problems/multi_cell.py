"""Stations that share N subcarriers, each serving its users in turn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor, indicator, positions
from solvers.errors import InputError
from solvers.problems.checks import Field
from solvers.problems.form import Form
from solvers.problems.limits import TOLERANCE, Budget, Limit
from solvers.problems.problem import Problem


def _membership(xp: Namespace, fields: dict[str, Any]) -> Tensor:
    stations = xp.expand_dims(positions(xp, fields["max_power"]), 1)
    return indicator(xp, xp.expand_dims(fields["serving"], -1), stations)


def _equal_shares(xp: Namespace, member: Tensor) -> Tensor:
    return 1.0 / xp.sum(member * xp.sum(member, axis=1, keepdims=True), axis=-1)


@dataclass
class MultiCellForm(Form):
    """`snr` is gain·max_power/noise, shape (S, U, B, N).

    `airtime` (S, U, B) holds each user's time share α at its serving station, and zero elsewhere.
    Packed, the form has shape (S, U, B, N + 1), with `airtime` after the subcarriers.
    """

    airtime: Tensor

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        scale = xp.expand_dims(fields["max_power"], 1) / xp.expand_dims(fields["noise"], -1)
        member = _membership(xp, fields)
        shares = fields["shares"] if "shares" in fields else _equal_shares(xp, member)
        snr = fields["gain"] * xp.expand_dims(scale, -1)
        return cls(xp, snr, member * xp.expand_dims(shares, -1))

    @classmethod
    def unpack(cls, xp: Namespace, packed: Tensor, *served: Any) -> Self:  # type: ignore[override]
        return cls(xp, packed[:, :, :, :-1], packed[:, :, :, -1])

    def pack(self) -> Tensor:
        return self.xp.concatenate([self.snr, self.xp.expand_dims(self.airtime, -1)], axis=-1)

    @staticmethod
    def budgets(xp: Namespace, fields: dict[str, Any]) -> Tensor:
        return xp.matmul(_membership(xp, fields), xp.expand_dims(fields["max_power"], -1))

    @cached_property
    def shares(self) -> Tensor:
        """Each user's α, shape (S, U)."""
        return self.xp.sum(self.airtime, axis=-1)

    @cached_property
    def member(self) -> Tensor:
        """One where a station serves a user for some of the time, shape (S, U, B)."""
        return self.xp.sign(self.airtime)

    @cached_property
    def direct(self) -> Tensor:
        """The SNR from the serving station, shape (S, U, N)."""
        return self.xp.sum(self.snr * self.xp.expand_dims(self.member, -1), axis=2)

    @cached_property
    def cross(self) -> Tensor:
        """`snr` with the serving station's entries at zero."""
        return self.snr * self.xp.expand_dims(1.0 - self.member, -1)

    def station_power(self, fraction: Tensor) -> Tensor:
        """Return each station's time-averaged power Σ α·p on each subcarrier, shape (S, B, N)."""
        return self.xp.matmul(self.xp.transpose(self.airtime, (0, 2, 1)), fraction)

    def disturbance_from(self, station_power: Tensor) -> Tensor:
        """Return noise plus interference, over noise, shape (S, U, N)."""
        return 1.0 + self.xp.sum(self.cross * self.xp.expand_dims(station_power, 1), axis=2)

    def disturbance(self, fraction: Tensor) -> Tensor:
        """Return `disturbance_from` the stations' powers under an allocation."""
        return self.disturbance_from(self.station_power(fraction))

    def rates(self, fraction: Tensor) -> Tensor:
        sinr = self.direct * fraction / self.disturbance(fraction)
        return self.shares * self.xp.sum(self.capacity(sinr), axis=-1)

    def spent(self, fraction: Tensor) -> Tensor:
        # Not a sum over `station_power`: XLA miscompiles that gradient beside the rate's.
        return self.xp.sum(self.airtime * self.xp.sum(fraction, axis=-1, keepdims=True), axis=1)

    @property
    def limits(self) -> tuple[Limit, ...]:
        xp = self.xp
        return (Budget(xp, self.spent, lambda f: xp.matmul(self.member, xp.expand_dims(f, -1))),)


class MultiCell(Problem[MultiCellForm]):
    """Maximise Σ α·log2(1 + SINR), with Σ α·p ≤ max_power at each station.

    A user hears every other station at that station's time-averaged power on the subcarrier.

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
    AXES = ("user", "station", "subcarrier")
    FIELDS: ClassVar = {
        "noise": Field("user", 1, positive=True),
        "max_power": Field("station", 2),
        "serving": Field("user", 1, optional=True, dtype=np.int64),
        "shares": Field("user", 1, optional=True),
    }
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
        stations = self.shape[2]
        if serving is None:
            self._derive("serving", self._gain.sum(axis=-1).argmax(axis=-1))
        if self._arrays["serving"].max() >= stations:
            raise InputError(f"serving must hold whole station numbers from 0 to {stations - 1}.")
        member = _membership(np, self.fields())
        if shares is None:
            self._derive("shares", _equal_shares(np, member))
        busiest = np.einsum("su,sub->sb", self.fields()["shares"], member).max()
        if busiest > 1 + TOLERANCE:
            raise InputError(f"shares must add up to at most 1 in each cell, not {busiest:.4g}.")

    @property
    def power_shape(self) -> tuple[int, ...]:
        samples, users, _, subcarriers = self.shape
        return (samples, users, subcarriers)
