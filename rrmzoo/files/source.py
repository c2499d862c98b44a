"""A problem in a file, read a few samples at a time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.arrangement import Arrangement
from rrmzoo.files.stored import Stored, damage_reported
from rrmzoo.units import from_db
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.checks import check_size, numeric

VALUES = ("power", "amplitude", "db")


@dataclass(frozen=True)
class Source:
    """An open file that gives problems by slices of its samples, however long it is.

    Attributes:
        key: The array's name in the file; None for a saved problem.
        keywords: The problem's keywords. Those that are `Stored` stay in the file until needed.
    """

    path: Path
    kind: type[Problem]
    key: str | None
    stored: Stored
    arrangement: Arrangement
    values: str | None
    keywords: dict[str, Any]

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the gains with their sample axis."""
        return self.arrangement.shape

    @property
    def single(self) -> bool:
        """Whether the file has no sample axis."""
        return "sample" not in self.arrangement.sizes

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Problem:
        """Return consecutive samples."""
        rows = slice(*rows.indices(len(self))[:2])
        check_size((rows.stop - rows.start, *self.shape[1:]))
        with damage_reported(self.path):
            array = self.arrangement.take(self.stored, rows)
            keywords = {name: self._keyword(name, rows) for name in self.keywords}
        gain = _gain(array, self.values)
        return self.kind(gain[0] if self.single else gain, **keywords)

    def _keyword(self, name: str, rows: slice) -> Any:
        given = self.keywords[name]
        if name not in self.kind.FIELDS:
            return given.whole().item() if isinstance(given, Stored) else given
        if not isinstance(given, Stored):
            array = numeric(name, given)
            given = Stored.loaded_whole(array.shape, lambda: array)
        per_link = self.kind.FIELDS[name].axis is not None
        if len(given.shape) > per_link and given.shape[0] == len(self):
            return given.take(0, rows)
        whole = given.whole()
        if given.matlab and whole.ndim == 2 and 1 in whole.shape:  # MATLAB has no vectors
            whole = whole.ravel()
            return whole[rows] if not per_link and len(whole) == len(self) else whole
        return whole

    def reading(self) -> str:
        """Say how the file is being read."""
        axes = ", ".join(f"{name}={size}" for name, size in self.arrangement.sizes.items())
        if self.key is None:
            return f"a saved {self.kind.NAME} problem ({axes})"
        first = slice(0, 1)
        with damage_reported(self.path):
            is_complex = np.iscomplexobj(self.arrangement.take(self.stored, first))
        meanings = {"amplitude": "amplitudes", "db": "gains in dB"}
        meaning = "complex h" if is_complex else meanings.get(self.values or "", "power gains")
        parts = [self.key and repr(self.key), self.stored.remark, f"as {meaning} ({axes})"]
        return f"{' '.join(filter(None, parts))} for {self.kind.NAME}"


def _gain(array: NDArray, values: str | None) -> NDArray:
    """Return linear power gains, or complex h as it is."""
    array = numeric("gain", array, "biufc")
    if array.dtype.kind == "c":
        if values in ("power", "db"):
            raise InputError(f"the array is complex, so it is h and not {values}; drop --values.")
        return array
    if values == "db":
        return from_db(array.astype(np.float64, copy=False))
    with np.errstate(over="ignore"):
        return np.square(array, dtype=np.float64) if values == "amplitude" else array
