"""A problem in a file, read a few samples at a time."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.arrangement import Arrangement, Axes, Shape, axis_names
from rrmzoo.files.formats import open_arrays
from rrmzoo.files.keywords import checked_keywords, kind_of
from rrmzoo.files.stored import Stored, damage_reported
from solvers.atomic import PathLike
from solvers.errors import InputError
from solvers.problems import PROBLEMS, Problem
from solvers.problems.checks import check_size, numeric
from solvers.storage import FORMAT_VERSION

VALUES = ("power", "amplitude", "db")
_SAVED = ("format_version", "problem", "gain")
_LISTED = 8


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
    with np.errstate(over="ignore"):
        if values == "amplitude":
            return np.square(array, dtype=np.float64)
        return 10 ** np.divide(array, 10, dtype=np.float64) if values == "db" else array


def _listing(arrays: dict[str, Stored]) -> str:
    entries = [f"{name} {stored.shape}" for name, stored in arrays.items()]
    return ", ".join(entries[:_LISTED]) + (", ..." if len(entries) > _LISTED else "")


def _find(path: Path, arrays: dict[str, Stored], key: str) -> str:
    for name in (key, key.strip("/"), key.replace(".", "/")):
        if name and name in arrays:
            return name
    if "" in arrays:
        raise InputError(f"{path} holds one array without a name, so {key!r} names nothing.")
    raise InputError(f"{path} has no numeric array {key!r}; it has {_listing(arrays) or 'none'}.")


def _only_candidate(path: Path, arrays: dict[str, Stored], dimensions: int) -> str:
    """Return the one array with enough axes, or failing that the one that is no scalar."""
    several = {name: stored for name, stored in arrays.items() if math.prod(stored.shape) > 1}
    batches = {name: stored for name, stored in several.items() if len(stored.shape) >= dimensions}
    candidates = batches or several or arrays
    if not candidates:
        raise InputError(f"{path} holds no numeric array; save the gains as a plain, full array.")
    if len(candidates) > 1:
        raise InputError(f"{path} holds several arrays: {_listing(candidates)}; pass --key NAME.")
    return next(iter(candidates))


def _saved_kind(path: Path, arrays: dict[str, Stored]) -> type[Problem]:
    with damage_reported(path):
        version, name = (arrays[entry].whole().item() for entry in _SAVED[:2])
    if version != FORMAT_VERSION or name not in PROBLEMS:
        raise InputError(f"{path} holds a {name} problem in format {version}; upgrade rrmzoo.")
    return PROBLEMS[name]


@contextmanager
def open_problem(
    path: PathLike,
    problem: str | type[Problem] | None = None,
    *,
    implied: type[Problem] | None = None,
    key: str | None = None,
    values: str | None = None,
    shape: Shape | None = None,
    axes: Axes | None = None,
    **keywords: Any,
) -> Iterator[Source]:
    """Open a file without loading its gains. The arguments are those of `read`.

    Args:
        implied: The kind of a bare array, where `problem` does not say.
    """
    path = Path(path)
    kind = None if problem is None else kind_of(problem)
    values = values.lower() if isinstance(values, str) else values
    if values not in (None, *VALUES):
        raise InputError(f"values is {values!r}; choose {', '.join(VALUES)}.")
    with ExitStack() as stack:
        arrays = open_arrays(path, stack)
        given = {
            name: arrays[_find(path, arrays, value[1:])]
            if isinstance(value, str) and value.startswith("@")
            else value
            for name, value in keywords.items()
            if value is not None
        }
        if path.suffix.lower() == ".npz" and arrays.keys() >= set(_SAVED):
            saved = _saved_kind(path, arrays)
            if kind not in (None, saved):
                raise InputError(f"{path} is a saved {saved.NAME} problem; drop --problem.")
            for name, value in {"key": key, "values": values, "shape": shape, "axes": axes}.items():
                if value is not None:
                    raise InputError(f"{path} is a saved problem, not a bare array; drop --{name}.")
            replaced = (*_SAVED, "shares") if "serving" in given else _SAVED
            given = {name: item for name, item in arrays.items() if name not in replaced} | given
            kind, stored = saved, arrays["gain"]
        else:
            kind = kind or implied
            if kind is None:
                raise InputError(
                    f"{path} is a bare array; say what it is with --problem {'|'.join(PROBLEMS)}."
                )
            dimensions = 1 + len(kind.AXES) if axes is None else len(axis_names(axes, kind))
            dimensions = dimensions if shape is None else 2
            key = (
                _only_candidate(path, arrays, dimensions)
                if key is None
                else _find(path, arrays, key)
            )
            stored = arrays[key]
        if not math.prod(stored.shape):
            raise InputError(f"the array in {path} is empty: its shape is {stored.shape}.")
        arrangement = Arrangement.of(stored, kind, shape, axes)
        yield Source(path, kind, key, stored, arrangement, values, checked_keywords(kind, given))


def read(
    path: PathLike,
    problem: str | type[Problem] | None = None,
    *,
    noise: Any = None,
    max_power: Any = None,
    key: str | None = None,
    values: str | None = None,
    shape: Shape | None = None,
    axes: Axes | None = None,
    **keywords: Any,
) -> Problem:
    """Read a saved problem, or a bare array of channels (`.npy`, `.npz`, `.mat`, `.h5`, `.csv`).

    Args:
        problem: What a bare array is: a class, or its name on the command line.
        noise: Watts, or text with a unit such as "-102dBm"; a list has one value a receiver.
            Like every keyword, it overrides a saved problem's, and "@NAME" takes it from the file.
        max_power: The budget, written like `noise`.
        key: The array's name, where the file holds several.
        values: What real values are: "power" (the default), "amplitude" or "db".
        shape: One sample's shape, for flat rows.
        axes: The file's axes in order, such as "rx,tx,sample".
        keywords: The problem's other keywords.
    """
    keywords |= {"noise": noise, "max_power": max_power}
    with open_problem(
        path, problem, key=key, values=values, shape=shape, axes=axes, **keywords
    ) as source:
        return source[:]
