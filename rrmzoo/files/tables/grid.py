"""Long tables, in which columns of counters say where each row belongs."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from solvers.errors import InputError


@dataclass(frozen=True)
class Grid:
    """Every combination of some axes' counters, each on one row.

    Attributes:
        sizes: Each axis's length by name.
        places: Each row's position in the flattened grid.
    """

    sizes: dict[str, int]
    places: NDArray

    @classmethod
    def of(cls, axes: list[str], counters: NDArray) -> Self:
        """Place the rows by `counters` (rows, axes); refuse a missing or repeated entry."""
        firsts, sizes = [], []
        places = np.zeros(len(counters), np.int64)
        for axis, column in zip(axes, counters.T.real.copy(), strict=True):
            first, last = column.min(), column.max()
            if first not in (0, 1) or last > len(column) or (column != np.rint(column)).any():
                raise InputError(
                    f"the table's {axis} column runs from {first:g} to {last:g}; it must count in "
                    "whole numbers from 0 or 1, leaving none out."
                )
            firsts.append(int(first))
            sizes.append(int(last - first) + 1)
            places = places * sizes[-1] + (column - first).astype(np.int64)
        ordered = np.append(np.sort(places), math.prod(sizes))
        if len(wrong := np.flatnonzero(ordered != np.arange(len(ordered)))):
            repeated = ordered[wrong[0]] < wrong[0]
            place = np.unravel_index(wrong[0] - repeated, sizes)
            entry = ", ".join(f"{a}={n}" for a, n in zip(axes, np.add(place, firsts), strict=True))
            raise InputError(
                f"the table {'repeats the' if repeated else 'has no'} row for {entry}; a long "
                "table needs each combination once, with a gain of 0 for no link."
            )
        return cls(dict(zip(axes, sizes, strict=True)), places)

    def arrange(self, values: NDArray) -> NDArray:
        """Return the rows (rows, columns) as an array (*sizes, columns)."""
        array = np.empty_like(values)
        array[self.places] = values
        return array.reshape(*self.sizes.values(), -1)

    def keyword(self, name: str, values: NDArray, axis: str | None) -> NDArray:
        """Return a keyword's columns as (samples, values), where it has one value an `axis`."""
        array, axes = self.arrange(values), list(self.sizes)
        kept = tuple(slice(None) if other in ("sample", axis) else slice(1) for other in axes)
        if (array != array[kept]).any():
            each = f"each {axis} in a sample" if axis else "each sample"
            raise InputError(f"the column for {name} must hold one value for {each}, but varies.")
        return array[kept].reshape(self.sizes.get("sample", 1), -1)
