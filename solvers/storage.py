"""Problems as `.npz` files.

Format 1 holds `format_version`, `problem` (the kind's name), `gain` and one entry a keyword.
"""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from solvers.atomic import PathLike, written_whole
from solvers.errors import InputError
from solvers.problems import PROBLEMS, Problem

FORMAT_VERSION = 1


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


def load(path: PathLike) -> Problem:
    """Read a problem that `Problem.save` wrote. Pickled entries are refused, never run."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            entries = {name: archive[name] for name in archive.files}
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a readable .npz file: {error}") from error
    if not {"format_version", "problem", "gain"} <= entries.keys():
        raise InputError(f"{path} is not a saved problem; read bare arrays with rrmzoo.read.")
    keywords: dict[str, Any] = {
        name: array.item() if array.ndim == 0 else array for name, array in entries.items()
    }
    version, kind = keywords.pop("format_version"), keywords.pop("problem")
    if version != FORMAT_VERSION or kind not in PROBLEMS:
        raise InputError(f"{path} holds a {kind} problem in format {version}; upgrade rrmzoo.")
    return PROBLEMS[kind](**keywords)
