"""Problems as `.npz` files.

Format 1 holds `format_version`, `problem` (the kind's name), `gain` and one entry a keyword.
"""

import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from solvers.errors import InputError
from solvers.problems import PROBLEMS, Problem
from solvers.problems.checks import check_size
from solvers.support.atomic import PathLike, written_whole

FORMAT_VERSION = 1
SAVED_ENTRIES = ("format_version", "problem", "gain")


def save(problem: Problem, path: PathLike) -> None:
    """Write `problem` to `path`, whole or not at all."""
    if Path(path).suffix.lower() != ".npz":
        raise InputError(f"a problem is saved as .npz, so it cannot be named {path}.")
    header: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "problem": problem.NAME,
        "gain": problem.gain,
    }
    with written_whole(path) as draft, draft.open("wb") as file:
        np.savez(file, **(header | problem.keywords()))


def saved_kind(path: PathLike, version: object, name: object) -> type[Problem]:
    """Return the class that a file's first two entries name, if this release can read it."""
    if version != FORMAT_VERSION or name not in PROBLEMS:
        raise InputError(f"{path} holds a {name} problem in format {version}; upgrade rrmzoo.")
    return PROBLEMS[str(name)]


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


def load(path: PathLike) -> Problem:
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
    return saved_kind(path, entries.pop("format_version"), entries.pop("problem"))(**entries)
