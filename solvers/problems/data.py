"""A problem's data: channels and keywords, checked once and sliced by sample."""

import inspect
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solvers.arrays import as_complex, as_real
from solvers.errors import InputError
from solvers.problems.checks import (
    Field,
    check_consistent,
    check_snr,
    checked_field,
    checked_gain,
)
from solvers.problems.form import Form
from solvers.problems.objectives import Objective, as_objective

F = TypeVar("F", bound=Form)


class _Checked(np.ndarray):
    """Marks a problem's own read-only gains, which `replace` shares instead of copying."""


def _frozen(array: NDArray) -> NDArray:
    array.flags.writeable = False
    return array


def _broadcast(array: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Return a read-only view; for a scalar, five times as quickly as `np.broadcast_to`."""
    if array.ndim == 0:
        return np.ndarray(shape, array.dtype, array, strides=(0,) * len(shape))
    return np.broadcast_to(array, shape)


class ProblemData(Generic[F]):
    """Channels and limits, never changed. Each keyword is an attribute, shaped as it was given.

    Attributes:
        single: Whether the sample axis was left out, in which case results leave it out too.
    """

    NAME: ClassVar[str]
    """The name on the command line and in saved files; by default, the class's."""
    AXES: ClassVar[tuple[str, ...]]
    """The axes of one sample's gain."""
    CHANNEL: ClassVar[str] = "gain"
    """The name of the first argument, which is the attribute `gain` too."""
    FIELDS: ClassVar[dict[str, Field]]
    """The numeric keywords."""
    FORM: type[F]

    def __init__(self, gain: ArrayLike, objective: Any = None, **keywords: Any) -> None:
        if isinstance(gain, _Checked) and not gain.flags.writeable:
            checked = np.asarray(gain)
        else:
            checked = checked_gain(gain, self.CHANNEL, self.FORM.COMPLEX)
        self.single = checked.ndim == len(self.AXES)
        batch = checked[np.newaxis] if self.single else checked
        if batch.ndim != len(self.AXES) + 1 or not self._fits(batch.shape[1:]):
            raise InputError(
                f"{self.CHANNEL} has shape {checked.shape}, but {type(self).__name__} takes "
                f"{self._expected_shape()}. For a file in another order, pass --axes."
            )
        self._gain = _frozen(batch)
        self._settings: dict[str, Any] = {}
        self._arrays: dict[str, NDArray] = {}
        self._derived: tuple[str, ...] = ()
        if objective is not None and (chosen := as_objective(objective)) != self.FORM.OBJECTIVE:
            self._settings["objective"] = chosen.name if chosen.built_in else chosen
        for name, given in keywords.items():
            self._take(name, given)
        check_snr(batch, *map(self._field, ("noise", "max_power")))
        check_consistent(self.objective, self._arrays)

    def _take(self, name: str, given: Any) -> None:
        """Keep a keyword, unless it is left out or is a switch that is off."""
        field = self.FIELDS[name]
        if given is None and (field.optional or field.neutral is not None):
            return
        array = False if given is False else checked_field(name, given, field, self.shape)
        if field.dtype is np.bool_:
            if not np.any(array):
                return
            if not np.all(array):
                raise InputError(f"{name} must be the same in every sample.")
            array = True
        self._arrays[name] = _frozen(np.asarray(array))

    def _derive(self, name: str, array: NDArray) -> None:
        """Keep a default that follows from the rest, and so follows it through `replace`."""
        self._arrays[name], self._derived = _frozen(array), (*self._derived, name)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """Undo `fields`."""
        keywords = dict(fields)
        gain = keywords.pop("gain")
        return cls(as_complex(gain) if cls.FORM.COMPLEX else gain, **keywords)

    @classmethod
    def example(cls, sample_shape: tuple[int, ...]) -> Self:
        """Return a one-sample problem in which every gain and every required limit is 1."""
        parameters = list(inspect.signature(cls).parameters.values())[1:]
        named = {p.name for p in parameters if p.default is p.empty} & cls.FIELDS.keys()
        limits: dict[str, Any] = dict.fromkeys({"noise", "max_power", *named}, 1.0)
        return cls(np.ones((1, *sample_shape)), **limits)

    def _fits(self, sample_shape: tuple[int, ...]) -> bool:
        return True

    def _expected_shape(self) -> str:
        return f"(sample, {', '.join(self.AXES)})"

    def _field(self, name: str) -> NDArray:
        return _broadcast(self._arrays[name], self.FIELDS[name].shape(self.shape))

    def _per_sample(self, name: str) -> bool:
        return self._arrays[name].ndim == len(self.FIELDS[name].shape(self.shape))

    @property
    def gain(self) -> NDArray:
        """Linear power gains, or h where allocations are complex."""
        return self.as_given(self._gain)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `gain` with its sample axis."""
        return self._gain.shape

    @property
    def objective(self) -> Objective:
        """What `value` is. A built-in one equals its name."""
        return as_objective(self._settings.get("objective", self.FORM.OBJECTIVE))

    @property
    def minimised(self) -> bool:
        """Whether a lower `value` is better."""
        return self.objective.minimised

    @property
    def demands(self) -> set[str]:
        """The further keywords that make a difference here, which an allocator must serve."""
        further = (
            (n, a, self.FIELDS[n]) for n, a in self._arrays.items() if self.FIELDS[n].further
        )
        return {name for name, array, field in further if (array != field.neutral).any()}

    def __getattr__(self, name: str) -> Any:
        if name == self.CHANNEL != "gain":
            return self.gain
        if name.startswith("_") or name not in (*self.FIELDS, *self._settings):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        if name in self.FIELDS and self.FIELDS[name].dtype is np.bool_:
            return name in self._arrays
        return self.keywords().get(name)

    def keywords(self, derived: bool = True) -> dict[str, Any]:
        """Return the keywords that rebuild this problem from `gain`.

        Args:
            derived: Whether to include the defaults that were worked out from the rest.
        """
        arrays = {
            name: self.as_given(array) if self._per_sample(name) else array[()]
            for name, array in self._arrays.items()
            if derived or name not in self._derived
        }
        return arrays | self._settings

    def replace(self, **changes: Any) -> Self:
        """Return a problem like this one with another `gain` or other keywords."""
        gain = changes.pop(self.CHANNEL, changes.pop("gain", None))
        gain = self.gain.view(_Checked) if gain is None else gain
        return type(self)(gain, **self.keywords(derived=False) | changes)

    def fields(self) -> dict[str, Any]:
        """Return `gain` and the keywords, the numeric ones broadcast to every sample and link."""
        arrays = {name: self._field(name) for name in self._arrays}
        return {"gain": as_real(self._gain)} | arrays | self._settings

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
        part._gain = _frozen(self._gain[rows])
        if isinstance(index, tuple) or part.shape[1:] != self.shape[1:] or len(part) == 0:
            raise InputError(f"index {index!r} does not select samples out of {len(self)}.")
        part._arrays = {
            name: _frozen(array[rows]) if self._per_sample(name) and len(array) > 1 else array
            for name, array in self._arrays.items()
        }
        return part

    def __repr__(self) -> str:
        sizes = zip(("sample", *self.AXES), self.shape, strict=True)
        return f"{type(self).__name__}({', '.join(f'{axis}={size}' for axis, size in sizes)})"
