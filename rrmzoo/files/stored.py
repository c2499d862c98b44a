"""An array in a file, known by its shape until a part of it is needed."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from solvers.errors import InputError
from solvers.problems.checks import check_size

_LISTED = 12
_REAL, _IMAGINARY = {"r", "re", "real"}, {"i", "im", "imag"}


@dataclass(frozen=True)
class Stored:
    """An array that is read on demand.

    Attributes:
        take: Given an axis and a slice with both ends set, returns that part of the array.
        table: Whether it comes from a table, whose rows are flattened samples.
        matlab: Whether MATLAB's rules hold: vectors have two axes, and a last axis of 1 is dropped.
        sparse: For a sparse matrix, returns it as SciPy's.
        label: The name of its first column, which may state a unit.
        remark: What was left out in reading it.
        fault: Why it cannot be read, if it cannot.
    """

    shape: tuple[int, ...]
    take: Callable[[int, slice], NDArray]
    table: bool = False
    matlab: bool = False
    sparse: Callable[[], Any] | None = None
    label: str = ""
    remark: str = ""
    fault: str = ""

    @classmethod
    def of(cls, array: NDArray) -> Self:
        """Wrap an array that is in memory."""
        return cls(
            array.shape, lambda axis, rows: array[along(axis, rows)] if array.ndim else array
        )

    @classmethod
    def of_sparse(cls, shape: tuple[int, ...], load: Callable[[], Any]) -> Self:
        """Wrap a sparse matrix, which like MATLAB's has no third axis."""
        dense = cls.loaded_whole(shape, lambda: load().toarray())
        return cls(shape, dense.take, matlab=True, sparse=load)

    @classmethod
    def unreadable(cls, fault: str) -> Self:
        """Stand for something that may hold gains, so that no other array is taken in its place."""

        def take(axis: int, rows: slice) -> NDArray:
            raise InputError(fault)

        return cls((), take, fault=fault)

    @classmethod
    def loaded_whole(cls, shape: tuple[int, ...], load: Callable[[], NDArray]) -> Self:
        """Wrap an array whose format cannot be read in parts. It is loaded once, if at all."""
        cached = functools.cache(load)

        def take(axis: int, rows: slice) -> NDArray:
            check_size(shape, "an array that cannot be read in parts,")
            return cached()[along(axis, rows)] if shape else cached()

        return cls(shape, take)

    def whole(self) -> NDArray:
        """Return the whole array."""
        check_size(self.shape, "an array")
        return self.take(0, slice(0, self.shape[0] if self.shape else 1))


def along(axis: int, rows: slice) -> tuple[slice, ...]:
    """Return the index that takes `rows` of one axis."""
    return (*[slice(None)] * axis, rows)


def complex_fields(dtype: np.dtype) -> tuple[str, str] | None:
    """Return the names of the real and the imaginary part, if the type is such a pair."""
    names = sorted(dtype.names or (), key=lambda name: name.lower() not in _REAL)
    paired = len(names) == 2 and names[0].lower() in _REAL and names[1].lower() in _IMAGINARY
    return (names[0], names[1]) if paired else None


def unpaired(array: NDArray) -> NDArray:
    """Return an array of (re, im) pairs as complex numbers, and any other as it is."""
    fields = complex_fields(array.dtype)
    return array if fields is None else array[fields[0]] + 1j * array[fields[1]]


def listed(names: Sequence[str]) -> str:
    """Return the first few names, for a message."""
    return ", ".join(names[:_LISTED]) + (", ..." if len(names) > _LISTED else "")


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """Turn whatever a format's library raises on a bad file into one sentence."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")[:120] or type(error).__name__
        raise InputError(
            f"{path} is truncated, damaged or not a {path.suffix} file ({cause}); save it again."
        ) from error
