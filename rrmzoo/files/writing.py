"""Writing an array in the format that a suffix names. Each format's library loads when needed."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rrmzoo.files.formats import checked_suffix
from solvers.errors import InputError
from solvers.problems.checks import numeric
from solvers.support.atomic import PathLike, staging_folder, written_whole

MAX_MATLAB_BYTES = 2**31


def _npy(path: Path, name: str, array: NDArray) -> None:
    with path.open("wb") as file:
        np.save(file, array, allow_pickle=False)


def _npz(path: Path, name: str, array: NDArray) -> None:
    with path.open("wb") as file:
        np.savez(file, **{name: array})  # type: ignore[arg-type]


def _matlab(path: Path, name: str, array: NDArray) -> None:
    import scipy.io

    if array.nbytes >= MAX_MATLAB_BYTES:
        raise InputError("a .mat file holds under 2 GiB; write .h5, which MATLAB's h5read reads.")
    with path.open("wb") as file:
        scipy.io.savemat(file, {name: array})


def _hdf5(path: Path, name: str, array: NDArray) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        file[name] = array


def _csv(path: Path, name: str, array: NDArray) -> None:
    """Write one sample a row, flattened in C order, with every digit. A vector is one sample."""
    rows = array.reshape(len(array) if array.ndim > 1 else 1, -1)
    if rows.dtype.kind == "b":
        rows = rows.view(np.uint8)
    spelled = "{0.real}{0.imag:+}j".format if rows.dtype.kind == "c" else repr
    with path.open("w", newline="") as file:
        file.writelines(",".join(map(spelled, row.tolist())) + "\n" for row in rows)


_WRITERS = {".npy": _npy, ".npz": _npz, ".mat": _matlab, ".h5": _hdf5, ".hdf5": _hdf5, ".csv": _csv}
SUFFIXES = tuple(_WRITERS)


def write_array(path: PathLike, array: ArrayLike, name: str = "power") -> None:
    """Write `array` in the format that the suffix names, whole or not at all.

    Args:
        array: Its first axis is the sample, unless it is a vector.
        name: What it is called in an `.npz`, `.mat` or `.h5` file.
    """
    write = _WRITERS[checked_suffix(Path(path), SUFFIXES, "write")]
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
        checked_suffix(target, suffixes, "write")
        if target.is_dir():
            raise InputError(f"cannot write {target}: it is a folder.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {target}: it is read-only; choose another name.")
    with staging_folder(target):
        pass
