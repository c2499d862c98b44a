"""What every problem shares beside its data: its form, and scoring an allocation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solvers.arrays import BoolArray, FloatArray, as_complex, as_real
from solvers.errors import InputError
from solvers.problems import storage
from solvers.problems.checks import numeric
from solvers.problems.data import F, ProblemData
from solvers.support.atomic import PathLike

PIECE_VALUES = 2**18
"""Gains in a piece of a batch: few enough that its temporary arrays stay in cache."""
_SCORING = ("form", "rates", "sum_rate", "value", "feasible", "minimised", "objective")
"""What allocators take from a problem's form, so that a subclass cannot change it here."""


class Problem(ProblemData[F], ABC):
    """Channels, limits and an objective. Solvers and networks work on `form()`.

    A subclass with keywords or a `FORM` of its own is a new kind of problem.
    """

    _rescored: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.NAME = vars(cls).get("NAME", cls.__name__)
        cls._rescored = cls._rescored or any(name in vars(cls) for name in _SCORING)
        storage.register(cls)

    def behaves_as(self, kind: type["Problem"]) -> bool:
        """Return whether an allocator for `kind`, one of its classes, scores it rightly."""
        same = kind is Problem or (self.FORM, self.FIELDS) == (kind.FORM, kind.FIELDS)
        return same and not self._rescored

    @property
    @abstractmethod
    def power_shape(self) -> tuple[int, ...]:
        """The shape of an allocation with its sample axis."""

    @property
    def dtype(self) -> np.dtype:
        """The type of an allocation's entries."""
        return np.dtype(np.complex128 if self.FORM.COMPLEX else np.float64)

    def form(self) -> F:
        """Return the dimensionless form, in float64 and with a sample axis."""
        return self.FORM.from_fields(np, self.fields())

    def to_watts(self, fraction: NDArray) -> NDArray:
        """Turn batched fractions of the budget into a batched allocation."""
        power = fraction * self.FORM.budgets(np, self.fields())
        return as_complex(power) if self.FORM.COMPLEX else power

    def to_fractions(self, power: ArrayLike) -> FloatArray:
        """Turn an allocation into batched fractions of the budget; a zero budget gives zero."""
        batch, budgets = as_real(self.checked_power(power)), self.FORM.budgets(np, self.fields())
        return np.divide(batch, budgets, out=np.zeros(batch.shape), where=budgets > 0)

    def pieces(self, samples: int | None = None, first: int = 0) -> Iterator[slice]:
        """Yield slices of `samples` samples from `first` to the end; by default, cache-sized."""
        step = max(1, samples or PIECE_VALUES // self._gain[0].size)
        for start in range(first, len(self), step):
            yield slice(start, min(start + step, len(self)))

    def checked_power(self, power: ArrayLike) -> NDArray:
        """Return `power` as a batch, or raise if it is not shaped like an allocation."""
        kinds = "biufc" if self.FORM.COMPLEX else "biuf"
        array: NDArray = numeric("power", power, kinds).astype(self.dtype, copy=False)
        expected = self.power_shape[1:] if self.single else self.power_shape
        if array.shape not in (self.power_shape, self.power_shape[1:]):
            raise InputError(f"power has shape {array.shape}, but this problem takes {expected}.")
        return np.broadcast_to(array, self.power_shape)

    def physical(self, batch: NDArray) -> BoolArray:
        """Return whether each entry of an allocation is finite and, as a power, not negative."""
        return np.isfinite(batch) & (self.FORM.COMPLEX or batch >= 0)

    def _overdrawn(self, batch: NDArray) -> BoolArray:
        """Return whether each sample spends a budget of zero, of which there is no fraction."""
        if self._arrays["max_power"].all():
            return np.zeros(len(self), bool)
        spends = (self.FORM.budgets(np, self.fields()) == 0) & (as_real(batch) != 0)
        return spends.reshape(len(self), -1).any(axis=1)

    def _score(self, batch: NDArray, formula: Callable[[F, FloatArray], NDArray]) -> NDArray:
        parts = ((self[rows], batch[rows]) for rows in self.pieces())
        return np.concatenate([formula(p.form(), p.to_fractions(power)) for p, power in parts])

    def _measure(self, power: ArrayLike, formula: Callable[[F, FloatArray], NDArray]) -> NDArray:
        batch, scored = self.checked_power(power), self
        if not self.physical(batch).all():
            raise InputError("power has negative, NaN or infinite values, so it has no rate.")
        if (overdrawn := self._overdrawn(batch)).any():
            budgets = self.fields()["max_power"].T
            scored = self[:].replace(max_power=np.where(budgets > 0, budgets, overdrawn).T)
        return self.as_given(scored._score(batch, formula))

    def rates(self, power: ArrayLike) -> FloatArray:
        """Return each user's unweighted rate in bit/s/Hz, shape (S, users)."""
        return self._measure(power, self.FORM.rates)

    def sum_rate(self, power: ArrayLike) -> FloatArray:
        """Return the weighted sum rate in bit/s/Hz, shape (S,)."""
        return self._measure(power, self.FORM.sum_rate)

    def value(self, power: ArrayLike) -> FloatArray:
        """Return the objective, shape (S,)."""
        return self._measure(power, self.FORM.value)

    def feasible(self, power: ArrayLike) -> BoolArray:
        """Return whether each sample meets every constraint to 1e-6, relative; shape (S,)."""
        batch = self.checked_power(power)
        physical = self.physical(batch)
        batch = np.where(physical, batch, 0.0)
        return self.as_given(
            physical.reshape(len(self), -1).all(axis=1)
            & ~self._overdrawn(batch)
            & self._score(batch, self.FORM.satisfied)
        )

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file that `solvers.load` reads."""
        storage.save(self, path)
