"""HDF5 files, which MATLAB 7.3 files also are."""

from contextlib import ExitStack
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.stored import Stored, along

_COMPLEX_FIELDS = (("real", "imag"), ("re", "im"))


def _is_numeric(dataset: h5py.Dataset) -> bool:
    text = dataset.attrs.get("MATLAB_class") in (b"char", b"string")
    if text or dataset.shape is None or "MATLAB_empty" in dataset.attrs:
        return False
    if "MATLAB_sparse" in dataset.parent.attrs or dataset.name.startswith("/#"):
        return False
    return dataset.dtype.kind in "biufc" or dataset.dtype.names in _COMPLEX_FIELDS


def _stored(dataset: h5py.Dataset) -> Stored:
    matlab = "MATLAB_class" in dataset.attrs  # MATLAB stores its axes in reverse

    def take(axis: int, rows: slice) -> NDArray:
        index = along(dataset.ndim - 1 - axis if matlab else axis, rows) if dataset.ndim else ()
        part = np.asarray(dataset[index])
        if part.dtype.names:
            real, imag = part.dtype.names
            part = part[real] + 1j * part[imag]
        return part.T if matlab else part

    return Stored(dataset.shape[::-1] if matlab else dataset.shape, take, matlab=matlab)


def open_arrays(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the numeric data sets by their paths. Links to other files are not followed."""
    arrays = {}

    def visit(name: str, item: h5py.HLObject) -> None:
        if isinstance(item, h5py.Dataset) and _is_numeric(item):
            arrays[name] = _stored(item)

    stack.enter_context(h5py.File(path, "r")).visititems(visit)
    return arrays


def write(path: Path, name: str, array: NDArray) -> None:
    """Write `array` as the file's one data set."""
    with h5py.File(path, "w") as file:
        file[name] = array
