"""A table's columns, chosen by name, by pattern or by position."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.stored import Stored, listed
from solvers.errors import InputError

Columns: TypeAlias = str | int | Sequence[str | int]

_RANGE = re.compile(r"(-?\d+)?\s*:\s*(-?\d+)?")


@dataclass(frozen=True)
class Table:
    """Rows of numbers, whose columns are read when they are asked for.

    Attributes:
        numbers: Given columns' positions, returns their values, shape (rows, columns).
        names: The header's cells; none for a table without a header.
        units: What a row below the header says of each column, if there is such a row.
        measured: Whether the numbers are written with more digits than a counter or a label has.
        remark: What was left out in reading it.
        doubt: Why its two columns may be one, if they may.
    """

    shape: tuple[int, int]
    numbers: Callable[[NDArray], NDArray]
    names: Sequence[str] = ()
    units: Sequence[str] = ()
    measured: bool = False
    remark: str = ""
    doubt: str = ""

    @classmethod
    def of(cls, stored: Stored) -> Self:
        """Return a matrix from any format as a table without a header."""
        if len(stored.shape) != 2:
            raise InputError(f"columns needs a table, but the array has shape {stored.shape}.")
        return cls(stored.shape, lambda columns: stored.whole()[:, columns])

    def label(self, column: int) -> str:
        """Return a column's name with its unit."""
        return " ".join(cells[column] for cells in (self.names, self.units) if cells[column:])

    def select(self, columns: Columns) -> NDArray:
        """Return the positions that names, patterns (`sc*`) and positions (`0:9`) stand for."""
        if isinstance(columns, str):
            columns = [columns] if columns in self.names else columns.split(",")
        parts = np.atleast_1d(np.array(columns, object))
        chosen = np.array([column for part in parts for column in self._matches(part)], int)
        if not len(chosen) or np.bincount(chosen).max() > 1:
            raise InputError(f"columns is {columns!r}; choose one or more columns, each once.")
        return chosen

    def _matches(self, part: str | int) -> Sequence[int]:
        text, positions = str(part).strip(), range(self.shape[1])
        names = [name.casefold() for name in self.names] if isinstance(part, str) else []
        named = [n for n, name in enumerate(self.names) if names and name == text] or [
            n for n, name in enumerate(names) if name == text.casefold()
        ]
        if text.isdecimal() and int(text) in positions:
            if named not in ([], [int(text)]):
                raise InputError(
                    f"{text} is both a column's name and another's position; write a range of "
                    f"positions, such as {named[0]}:{named[0] + 1}."
                )
            return [int(text)]
        if not named and (ends := _RANGE.fullmatch(text)):
            start, stop = (int(end) if end else None for end in ends.groups())
            named = list(positions[start:stop]) if abs(stop or 0) <= len(positions) else []
        pattern = text.casefold().replace("[", "[[]")
        found = named or [n for n, name in enumerate(names) if fnmatch.fnmatchcase(name, pattern)]
        if not found:
            known = f": {listed(self.names)}" if self.names else " without a header"
            raise InputError(
                f"{text!r} matches no column; there are {len(positions)}, counted from 0{known}."
            )
        return found
