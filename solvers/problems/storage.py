"""Problems as `.npz` files.

A file holds `format_version`, `problem` (the kind's name), `gain` and one entry a keyword. Format 2
has more kinds and keywords than format 1, and leaves out a default that follows from the gains.
"""

import zipfile
import zlib
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.lib import format as npy

from solvers.errors import InputError
from solvers.problems.checks import check_size
from solvers.problems.objectives import Objective
from solvers.support.atomic import PathLike, written_whole

if TYPE_CHECKING:
    from solvers.problems.problem import Problem

FORMAT_VERSION = 2
SAVED_ENTRIES = ("format_version", "problem", "gain")
_KINDS: dict[str, type["Problem"]] = {}


def register(kind: type["Problem"]) -> None:
    """Let files name a class of problem, the package's or a user's."""
    taken = _KINDS.get(kind.NAME)
    if taken is not None and taken.__qualname__ != kind.__qualname__ and kind.__name__ != kind.NAME:
        raise InputError(
            f"{taken.__name__} has the NAME {kind.NAME!r}; give {kind.__name__} another."
        )
    _KINDS[kind.NAME] = kind


def save(problem: "Problem", path: PathLike) -> None:
    """Write `problem` to `path`, whole or not at all."""
    if Path(path).suffix.lower() != ".npz":
        raise InputError(f"a problem is saved as .npz, so it cannot be named {path}.")
    keywords = problem.keywords(derived=False)
    if isinstance(keywords.get("objective"), Objective):
        raise InputError(
            f"a file never holds code, so it cannot keep the objective {problem.objective}; "
            'save problem.replace(objective="rate"), and give it again after loading.'
        )
    values: tuple[Any, ...] = (FORMAT_VERSION, problem.NAME, problem.gain)
    header = dict(zip(SAVED_ENTRIES, values, strict=True))
    with written_whole(path) as draft, draft.open("wb") as file:
        np.savez(file, **(header | keywords))


def saved_kind(path: PathLike, version: object, name: object) -> type["Problem"]:
    """Return the class that a file's first two entries name, if this release can read it."""
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{path} holds a {name} problem in format {version}; upgrade rrmzoo.")
    return named_kind(name, path)


def named_kind(name: object, holder: object) -> type["Problem"]:
    """Return the class with this `NAME`, which `holder` refers to."""
    if name not in _KINDS:
        raise InputError(f"{holder} is for {name} problems; import their class, or upgrade rrmzoo.")
    return _KINDS[str(name)]


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    """Read past an `.npy` header, and return the shape, whether it is Fortran's, and the type."""
    old = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(file)


def _entry(archive: zipfile.ZipFile, member: str) -> Any:
    with archive.open(member) as file:
        check_size(npy_header(file)[0], Path(member).stem)
        file.seek(0)
        array = npy.read_array(file, allow_pickle=False)
    return array.item() if array.ndim == 0 else array


def load(path: PathLike) -> "Problem":
    """Read a problem that `Problem.save` wrote. Pickled entries are refused, never run."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {Path(member).stem: _entry(archive, member) for member in archive.namelist()}
    except InputError:
        raise
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a readable .npz file: {error}") from error
    if not entries.keys() >= set(SAVED_ENTRIES):
        raise InputError(f"{path} is not a saved problem; read bare arrays with rrmzoo.read.")
    version, name, gain = map(entries.pop, SAVED_ENTRIES)
    return saved_kind(path, version, name)(gain, **entries)
