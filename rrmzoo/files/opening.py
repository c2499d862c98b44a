"""Finding the problem in a file: which array it is, and of which kind."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rrmzoo.files.arrangement import Arrangement, Axes, Shape, axis_names
from rrmzoo.files.formats import open_arrays
from rrmzoo.files.keywords import checked_keywords, kind_of
from rrmzoo.files.source import VALUES, Source
from rrmzoo.files.stored import Stored, damage_reported
from solvers.errors import InputError
from solvers.problems import PROBLEMS, Problem
from solvers.problems.storage import SAVED_ENTRIES, saved_kind
from solvers.support.atomic import PathLike
from solvers.support.options import checked_choice

_LISTED = 8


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
        version, name = (arrays[entry].whole().item() for entry in SAVED_ENTRIES[:2])
    return saved_kind(path, version, name)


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
    if values is not None:
        values = checked_choice("values", str(values).lower(), VALUES)
    with ExitStack() as stack:
        arrays = open_arrays(path, stack)
        given = {
            name: arrays[_find(path, arrays, value[1:])]
            if isinstance(value, str) and value.startswith("@")
            else value
            for name, value in keywords.items()
            if value is not None
        }
        if path.suffix.lower() == ".npz" and arrays.keys() >= set(SAVED_ENTRIES):
            saved = _saved_kind(path, arrays)
            if kind not in (None, saved):
                raise InputError(f"{path} is a saved {saved.NAME} problem; drop --problem.")
            for name, value in {"key": key, "values": values, "shape": shape, "axes": axes}.items():
                if value is not None:
                    raise InputError(f"{path} is a saved problem, not a bare array; drop --{name}.")
            replaced = (*SAVED_ENTRIES, "shares") if "serving" in given else SAVED_ENTRIES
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
