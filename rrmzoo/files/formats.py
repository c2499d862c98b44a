"""The formats by suffix: opening a file's arrays, and writing one."""

import importlib
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

from numpy.typing import ArrayLike

from rrmzoo.files.stored import Stored, damage_reported
from solvers.errors import InputError
from solvers.problems.checks import numeric
from solvers.support.atomic import PathLike, staging_folder, written_whole

_FORMATS = {
    ".npy": "npy",
    ".npz": "npz",
    ".mat": "matlab",
    ".h5": "hdf5",
    ".hdf5": "hdf5",
    ".csv": "csv",
}
SUFFIXES = tuple(_FORMATS)


def _suffix(path: Path, suffixes: Iterable[str], verb: str) -> str:
    known = list(suffixes)
    if path.suffix.lower() not in known:
        raise InputError(f"cannot {verb} {path}: its name must end in {' or '.join(known)}.")
    return path.suffix.lower()


def _format(path: Path, verb: str) -> ModuleType:
    """Return the module with a format's `open_arrays` and `write`. Their libraries load slowly."""
    return importlib.import_module(f"rrmzoo.files.{_FORMATS[_suffix(path, SUFFIXES, verb)]}_format")


def open_arrays(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return a file's arrays by name. They can be read until `stack` closes."""
    try:
        with path.open("rb") as file:
            empty = not file.read(1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from error
    reader = _format(path, "read")
    if empty:
        raise InputError(f"{path} is empty (0 bytes); save or copy it again.")
    with damage_reported(path):
        return reader.open_arrays(path, stack)


def write_array(path: PathLike, array: ArrayLike, name: str = "power") -> None:
    """Write `array` in the format that the suffix names, whole or not at all.

    Args:
        array: Its first axis is the sample, unless it is a vector.
        name: What it is called in an `.npz`, `.mat` or `.h5` file.
    """
    write = _format(Path(path), "write").write
    with written_whole(path) as draft:
        write(draft, name, numeric(name, array, "biufc"))


def check_output(
    path: PathLike, inputs: Iterable[PathLike] = (), suffixes: Iterable[str] | None = SUFFIXES
) -> None:
    """Refuse, before long work, an output that is an input, cannot be written or is misnamed.

    Args:
        inputs: Files that must survive. Names that are not files, such as a preset's, are ignored.
        suffixes: The allowed ones, in lower case. None allows any name, and a folder.
    """
    target = Path(path)
    if target.exists() and any(Path(item).exists() and target.samefile(item) for item in inputs):
        raise InputError(f"the output {target} is also an input; choose another name for it.")
    if suffixes is not None:
        _suffix(target, suffixes, "write")
        if target.is_dir():
            raise InputError(f"cannot write {target}: it is a folder.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {target}: it is read-only; choose another name.")
    with staging_folder(target):
        pass
