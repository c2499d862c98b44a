"""Stations that share N subcarriers, each giving a subcarrier to one of its users."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from solvers.arrays import Namespace, Tensor, indicator
from solvers.problems.cells import Cells, CellsForm, membership
from solvers.problems.checks import MAX_RATE, WEIGHTS
from solvers.problems.interference import NO_CAP
from solvers.problems.limits import Limit
from solvers.problems.packing import Column

_ROUNDING = 5e-7


@dataclass
class OneUserInEachCell(Limit):
    """At most one user of each cell on a subcarrier, for x of shape (S, U, N)."""

    form: "MultiCellOFDMAForm"

    def margin(self, fraction: Tensor) -> Tensor:
        xp, largest = self.xp, self.form.cell_maximum(fraction)
        others = self.form.station_power(fraction) - largest
        return xp.min(-others / (largest + (1.0 - xp.sign(largest))), axis=-1)

    def enforce(self, fraction: Tensor, ceiling: float = 1.0) -> Tensor:
        """Keep the user with the most power."""
        return fraction * self.form.first_in_cell(fraction)


@dataclass
class MultiCellOFDMAForm(CellsForm):
    """Cells in one slot. `weights`, `serving` and `max_rate` have the shape (S, U).

    Packed, the form has shape (S, U, B + 4, N): those three and the objective follow the stations.
    """

    COLUMNS = (Column("weights"), Column("serving"), Column("max_rate", NO_CAP))

    _: KW_ONLY
    serving: Tensor
    max_rate: Tensor

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        ones = xp.ones_like(fields["noise"])
        return cls(
            xp,
            cls.snr_of(xp, fields),
            serving=ones * fields["serving"],
            weights=ones * fields.get("weights", 1.0),
            max_rate=xp.minimum(ones * fields.get("max_rate", NO_CAP), NO_CAP),
        )

    @cached_property
    def member(self) -> Tensor:
        """One at each user's serving station, shape (S, U, B)."""
        return membership(self.xp, self.serving, self.snr[:, 0, :, 0])

    @property
    def airtime(self) -> Tensor:
        """A user has all of the slot on its subcarriers."""
        return self.member

    @cached_property
    def reachable(self) -> Tensor:
        return self.xp.sign(self.xp.sum(self.direct, axis=-1)) * self.xp.sign(self.max_rate)

    def capped(self, sinr: Tensor) -> Tensor:
        """Return min(log2(1 + sinr), max_rate), shape (S, U, N)."""
        return self.xp.minimum(self.capacity(sinr), self.xp.expand_dims(self.max_rate, -1))

    def rates(self, fraction: Tensor) -> Tensor:
        return self.xp.sum(self.capped(self.sinr(fraction)), axis=-1)

    def to_users(self, per_station: Tensor) -> Tensor:
        """Give each user its station's values: (S, B, N) to (S, U, N)."""
        return self.xp.matmul(self.member, per_station)

    def cell_maximum(self, values: Tensor) -> Tensor:
        """Return each cell's largest of `values` (S, U, N), all from 0 up; shape (S, B, N)."""
        xp = self.xp
        return xp.max(xp.expand_dims(self.member, -1) * xp.expand_dims(values, 2), axis=1)

    @cached_property
    def _places(self) -> Tensor:
        """Each user's place in its cell, counted from 1; shape (S, U, 1)."""
        xp = self.xp
        return xp.sum(self.member * xp.cumsum(self.member, axis=1), axis=-1, keepdims=True)

    def first_in_cell(self, values: Tensor) -> Tensor:
        """Return 1.0 for the first user of each cell with the largest of `values` (S, U, N)."""
        xp = self.xp
        # XLA may compute a value twice and round it differently, so none is tested for equality.
        least = self.to_users(self.cell_maximum(values)) * (1.0 - _ROUNDING)
        top = xp.minimum(xp.sign(values - least) + 1.0, 1.0)
        rank = top * (xp.max(self._places, axis=1, keepdims=True) + 1.0 - self._places)
        return top * indicator(xp, rank, self.to_users(self.cell_maximum(rank)))

    def offers(self, station_power: Tensor) -> Tensor:
        """Return the weighted rate (S, U, N) of each user, were it given its station's power."""
        sinr = self.direct * self.to_users(station_power) / self.disturbance_from(station_power)
        return self.xp.expand_dims(self.weights, -1) * self.capped(sinr)

    def scheduled(self, station_power: Tensor) -> Tensor:
        """Return the best fractions (S, U, N) at given powers (S, B, N): the highest offer wins."""
        return self.to_users(station_power) * self.first_in_cell(self.offers(station_power))

    @cached_property
    def equal_power(self) -> Tensor:
        """1/N on each subcarrier of a station that has users, shape (S, B, N)."""
        xp, ones = self.xp, self.xp.ones_like(self.direct[:, :1])
        occupied = xp.expand_dims(xp.max(self.member, axis=1), -1)
        return occupied * ones / xp.sum(ones, axis=-1, keepdims=True)

    @property
    def limits(self) -> tuple[Limit, ...]:
        return (OneUserInEachCell(self.xp, self), *super().limits)

    def even(self) -> Tensor:
        """Return round robin: a cell's subcarriers go to its users in turn."""
        xp, ones = self.xp, super().even()
        turn = xp.mod(xp.cumsum(ones, axis=-1) - 1.0, self.to_users(self.station_power(ones)))
        return indicator(xp, turn + 1.0, self._places)


class MultiCellOFDMA(Cells[MultiCellOFDMAForm]):
    """Choose the users and the powers of one slot, to maximise Σ w·R over several cells.

    Each station gives a subcarrier to one of its users, and spends Σ p ≤ max_power. A user's rate
    is R = Σ_n min(log2(1 + SINR), max_rate), and it hears every other station on the subcarrier.

    Args:
        gain: Linear power gains, shape (S, U, B, N) or (U, B, N).
        noise: Noise power on a subcarrier: a scalar, (U,) or (S, U).
        max_power: Each station's budget, in the unit of `noise`: a scalar, (B,) or (S, B).
        serving: Each user's station, counted from 0: (U,) or (S, U). Without it, the station
            with the highest mean gain.
        weights: Each user's w, shaped as `noise`. Without them all are 1.
        max_rate: The cap on each subcarrier in bit/s/Hz, as by the highest modulation; shaped
            as `noise`.
    """

    NAME = "multicell-ofdma"
    FIELDS: ClassVar = Cells.FIELDS | {"weights": WEIGHTS, "max_rate": MAX_RATE}
    FORM = MultiCellOFDMAForm

    def __init__(
        self,
        gain: ArrayLike,
        *,
        noise: ArrayLike,
        max_power: ArrayLike,
        serving: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        max_rate: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            gain,
            noise=noise,
            max_power=max_power,
            serving=serving,
            weights=weights,
            max_rate=max_rate,
        )
