"""A problem in a file, read a few samples at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files import values
from rrmzoo.files.arrangement import Arrangement
from rrmzoo.files.stored import Stored, damage_reported
from solvers.problems import Problem
from solvers.problems.checks import check_size

_SURVEYED_VALUES = 2**20


@dataclass(frozen=True)
class Source:
    """An open file that gives problems by slices of its samples, however long it is.

    Attributes:
        build: Makes the problem from gains and keywords: `kind`, or its `from_matrix`.
        key: The array's name in the file; None for a saved problem.
        keywords: The problem's keywords. Those that are `Stored` stay in the file until needed.
    """

    path: Path
    kind: type[Problem]
    build: Callable[..., Problem]
    key: str | None
    stored: Stored
    arrangement: Arrangement
    keywords: dict[str, Any]
    values: str | None = None
    antennas: str = "mean"

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the file's gains in the problem's order, with a sample axis."""
        return self.arrangement.shape

    @property
    def single(self) -> bool:
        """Whether the file has no sample axis."""
        return "sample" not in self.arrangement.sizes

    @property
    def first_samples(self) -> slice:
        """Enough samples to judge the file by, and few enough to read quickly."""
        return slice(0, min(len(self), max(1, _SURVEYED_VALUES // math.prod(self.shape[1:]))))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Problem:
        """Return consecutive samples."""
        rows = slice(*rows.indices(len(self))[:2])
        with damage_reported(self.path):
            keywords = {name: self._keyword(name, rows) for name in self.keywords}
            if self.stored.sparse and self.build is not self.kind:
                return self.build(self._sparse_gain(keywords), **keywords)
        gain = self.gain(rows, keywords)
        return self.build(gain[0] if self.single else gain, **keywords)

    def gain(self, rows: slice, limits: dict[str, Any] | None = None) -> NDArray:
        """Return some samples' linear gains, or h for a problem that keeps phases.

        Args:
            limits: The keywords, by whose noise and budget the gains are checked.
        """
        sizes = self.arrangement.sizes | {"sample": rows.stop - rows.start}
        check_size(tuple(size for name, size in sizes.items() if name != "complex"))
        with damage_reported(self.path):
            array = self.arrangement.take(self.stored, rows)
        if self.kind.FORM.COMPLEX:
            return values.channel(array, self.values)
        return self._power_gain(array, limits)

    def _power_gain(self, array: NDArray, limits: dict[str, Any] | None) -> NDArray:
        power_gain = partial(values.power_gain, values=self.values)
        gain = values.link_gains(array, len(self.arrangement.antennas), self.antennas, power_gain)
        if self.stored.sparse and gain.shape == array.shape:
            gain = gain * (array != 0)  # what a sparse matrix leaves out is no link, in dB too
        if limits and self.key is not None and array.dtype.kind != "c":
            values.check_plausible(gain, limits["noise"], limits["max_power"], self.values)
        return gain

    def _sparse_gain(self, limits: dict[str, Any]) -> Any:
        """Return a sparse matrix as [rx, tx], without ever making it dense."""
        matrix = self.stored.sparse().copy()  # type: ignore[misc]
        matrix.data = self._power_gain(matrix.data, limits)
        return matrix.T if next(iter(self.arrangement.sizes)) == "tx" else matrix

    def _keyword(self, name: str, rows: slice) -> Any:
        given = self.keywords[name]
        if not isinstance(given, Stored):
            return given
        if name not in self.kind.FIELDS:
            return given.whole().item()
        axes = len(self.kind.FIELDS[name].shape(self.shape))
        per_sample = len(given.shape) >= axes and given.shape[0] == len(self)
        return given.take(0, rows) if per_sample else given.whole()

    def reading(self) -> str:
        """Say how the file is being read."""
        axes = ", ".join(f"{name}={size}" for name, size in self.arrangement.sizes.items())
        if self.key is None:
            return f"a saved {self.kind.NAME} problem ({axes})"
        with damage_reported(self.path):
            sparse = self.stored.sparse
            some = sparse() if sparse else self.arrangement.take(self.stored, slice(0, 1))
        meaning = "real h" if self.kind.FORM.COMPLEX else values.VALUES[self.values or "power"]
        parts = [
            self.key and repr(self.key),
            self.stored.remark and f"without {self.stored.remark}",
            f"as {'complex h' if np.iscomplexobj(some) else meaning} ({axes})",
        ]
        return f"{' '.join(filter(None, parts))} for {self.kind.NAME}"
