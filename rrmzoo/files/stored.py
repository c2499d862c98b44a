"""An array in a file, known by its shape until a part of it is needed."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from numpy.typing import NDArray

from solvers.errors import InputError
from solvers.problems.checks import check_size


@dataclass(frozen=True)
class Stored:
    """An array that is read on demand.

    Attributes:
        take: Given an axis and a slice with both ends set, returns that part of the array.
        table: Whether it is a table of text, whose rows are flattened samples.
        matlab: Whether MATLAB's rule holds, by which trailing axes of length 1 are not stored.
        remark: What was left out in reading it.
    """

    shape: tuple[int, ...]
    take: Callable[[int, slice], NDArray]
    table: bool = False
    matlab: bool = False
    remark: str = ""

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
