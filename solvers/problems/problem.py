"""What the five problems share: checked data, slicing by sample and scoring."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solvers.arrays import BoolArray, FloatArray
from solvers.errors import InputError
from solvers.problems.checks import Field, check_snr, checked_field, checked_gain, numeric
from solvers.problems.form import TOLERANCE, Form
from solvers.support.atomic import PathLike

F = TypeVar("F", bound=Form)

PIECE_VALUES = 2**18
"""Gains in a piece of a batch: few enough that its temporary arrays stay in cache."""


def _broadcast(array: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Return a read-only view; for a scalar, five times as quickly as `np.broadcast_to`."""
    if array.ndim == 0:
        return np.ndarray(shape, array.dtype, array, strides=(0,) * len(shape))
    return np.broadcast_to(array, shape)


class Problem(ABC, Generic[F]):
    """Channels and limits, checked once and never changed.

    Each keyword is an attribute, shaped as it was given. Solvers and networks work on `form()`.

    Attributes:
        single: Whether the sample axis was left out, in which case results leave it out too.
    """

    NAME: ClassVar[str]
    """The name on the command line and in saved files."""
    AXES: ClassVar[tuple[str, ...]]
    """The axes of one sample's gain."""
    FIELDS: ClassVar[dict[str, Field]]
    """The numeric keywords."""
    FORM: type[F]
    minimised: bool = False
    """Whether a lower `value` is better."""

    def __init__(self, gain: ArrayLike, **keywords: Any) -> None:
        checked = checked_gain(gain)
        self.single = checked.ndim == len(self.AXES)
        batch = checked[np.newaxis] if self.single else checked
        if batch.ndim != len(self.AXES) + 1 or not self._fits(batch.shape[1:]):
            raise InputError(
                f"gain has shape {checked.shape}, but {type(self).__name__} takes "
                f"{self._expected_shape()}. For a file in another order, pass --axes."
            )
        batch.flags.writeable = False
        self._gain = batch
        self._settings: dict[str, str] = {}
        self._arrays: dict[str, NDArray] = {}
        for name, given in keywords.items():
            if given is not None or not self.FIELDS[name].optional:
                self._keep(name, checked_field(name, given, self.FIELDS[name], batch.shape))
        check_snr(batch, self._arrays["noise"], self._arrays["max_power"])

    @classmethod
    def example(cls, sample_shape: tuple[int, ...]) -> Self:
        """Return a one-sample problem in which every gain and every required limit is 1."""
        parameters = inspect.signature(cls).parameters.values()
        limits: dict[str, Any] = {p.name: 1.0 for p in parameters if p.default is p.empty}
        return cls(**(limits | {"gain": np.ones((1, *sample_shape))}))

    def _keep(self, name: str, array: NDArray) -> None:
        array.flags.writeable = False
        self._arrays[name] = array

    def _fits(self, sample_shape: tuple[int, ...]) -> bool:
        return True

    def _expected_shape(self) -> str:
        return f"(sample, {', '.join(self.AXES)})"

    def _per_sample(self, name: str) -> bool:
        return self._arrays[name].ndim == (1 if self.FIELDS[name].axis is None else 2)

    @property
    def gain(self) -> FloatArray:
        """Linear power gains."""
        return self.as_given(self._gain)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `gain` with its sample axis."""
        return self._gain.shape

    @property
    @abstractmethod
    def power_shape(self) -> tuple[int, ...]:
        """The shape of an allocation with its sample axis."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in (*self.FIELDS, *self._settings):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return self.keywords().get(name)

    def keywords(self) -> dict[str, Any]:
        """Return the keywords that rebuild this problem from `gain`."""
        arrays = {
            name: self.as_given(array) if self._per_sample(name) else array[()]
            for name, array in self._arrays.items()
        }
        return arrays | self._settings

    def replace(self, **changes: Any) -> Self:
        """Return a problem like this one with another `gain` or other keywords."""
        return type(self)(**({"gain": self.gain} | self.keywords() | changes))

    def fields(self) -> dict[str, Any]:
        """Return `gain` and the keywords, the numeric ones broadcast to every sample and link."""
        arrays = {
            name: _broadcast(array, self.FIELDS[name].shape(self.shape))
            for name, array in self._arrays.items()
        }
        return {"gain": self._gain} | arrays | self._settings

    def form(self) -> F:
        """Return the dimensionless form, in float64 and with a sample axis."""
        return self.FORM.from_fields(np, self.fields())

    def to_watts(self, fraction: NDArray) -> FloatArray:
        """Turn batched fractions of the budget into batched powers."""
        return fraction * self.FORM.budgets(np, self.fields())

    def to_fractions(self, power: ArrayLike) -> FloatArray:
        """Turn powers into batched fractions of the budget; a zero budget gives zero."""
        batch, budgets = self.checked_power(power), self.FORM.budgets(np, self.fields())
        return np.divide(batch, budgets, out=np.zeros_like(batch), where=budgets > 0)

    def as_given(self, batched: NDArray) -> NDArray:
        """Drop the sample axis of a result if the problem came without one."""
        return batched[0] if self.single else batched

    def __len__(self) -> int:
        return len(self._gain)

    def __getitem__(self, index: int | slice | ArrayLike) -> Self:
        """Return some samples; an integer gives a problem without a sample axis."""
        single = isinstance(index, int | np.integer)
        rows: Any = [index] if single else index
        part = object.__new__(type(self))  # a third of the time of copy.copy, on every call
        part.__dict__.update(self.__dict__)
        part.single = single
        part._gain = self._gain[rows]
        if isinstance(index, tuple) or part.shape[1:] != self.shape[1:] or len(part) == 0:
            raise InputError(f"index {index!r} does not select samples out of {len(self)}.")
        part._arrays = {
            name: array[rows] if self._per_sample(name) and len(array) > 1 else array
            for name, array in self._arrays.items()
        }
        return part

    def pieces(self, samples: int | None = None, first: int = 0) -> Iterator[slice]:
        """Yield slices of `samples` samples from `first` to the end; by default, cache-sized."""
        step = max(1, samples or PIECE_VALUES // self._gain[0].size)
        for start in range(first, len(self), step):
            yield slice(start, min(start + step, len(self)))

    def checked_power(self, power: ArrayLike) -> FloatArray:
        """Return `power` as a float64 batch, or raise if it is not shaped like an allocation."""
        array = numeric("power", power).astype(np.float64, copy=False)
        expected = self.power_shape[1:] if self.single else self.power_shape
        if array.shape not in (self.power_shape, self.power_shape[1:]):
            raise InputError(f"power has shape {array.shape}, but this problem takes {expected}.")
        return np.broadcast_to(array, self.power_shape)

    def _score(self, power: FloatArray, formula: Callable[[F, FloatArray], NDArray]) -> NDArray:
        """Apply a formula to watts, by way of the form in which every budget is one watt."""
        scores = []
        for rows in self.pieces():
            fields = self[rows].fields()
            fields["max_power"] = np.ones_like(fields["max_power"])
            scores.append(formula(self.FORM.from_fields(np, fields), power[rows]))
        return np.concatenate(scores)

    def _measure(self, power: ArrayLike, formula: Callable[[F, FloatArray], NDArray]) -> NDArray:
        batch = self.checked_power(power)
        if not (batch.min() >= 0 and np.isfinite(batch.max())):
            raise InputError("power has negative, NaN or infinite values, so it has no rate.")
        return self.as_given(self._score(batch, formula))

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
        physical = (batch >= 0) & np.isfinite(batch)
        batch = np.where(physical, batch, 0.0)
        limit = self.fields()["max_power"].reshape(len(self), -1) * (1 + TOLERANCE)
        return self.as_given(
            physical.reshape(len(self), -1).all(axis=1)
            & (self._score(batch, self.FORM.spent) <= limit).all(axis=1)
            & self._score(batch, self.FORM.satisfied)
        )

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file that `solvers.load` reads."""
        from solvers.problems.storage import save  # storage imports every problem

        save(self, path)

    def __repr__(self) -> str:
        sizes = zip(("sample", *self.AXES), self.shape, strict=True)
        return f"{type(self).__name__}({', '.join(f'{axis}={size}' for axis, size in sizes)})"
