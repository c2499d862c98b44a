"""MATLAB files. An array has the shape that `size` gives in MATLAB, in every version."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io
from numpy.typing import NDArray

from rrmzoo.files import hdf5_format
from rrmzoo.files.stored import Stored
from solvers.errors import InputError

MAX_WRITTEN_BYTES = 2**31
_NUMERIC = ("double", "single", "int", "uint", "logical")


def _stored(shape: tuple[int, ...], load: Callable[[], NDArray]) -> Stored:
    return dataclasses.replace(Stored.loaded_whole(shape, load), matlab=True)


def _variable(path: Path, name: str) -> NDArray:
    with path.open("rb") as file:
        return scipy.io.loadmat(file, variable_names=[name])[name]


def _fields(name: str, value: Any) -> Iterator[tuple[str, Stored]]:
    """Yield the numeric arrays in a struct, at any depth."""
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _fields(f"{name}/{field}", value[field].item())
    elif value.dtype.kind in "biufc":
        yield name, _stored(value.shape, lambda: value)


def open_arrays(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the numeric variables by name; a struct's field is `struct/field`."""
    if h5py.is_hdf5(path):
        return hdf5_format.open_arrays(path, stack)
    arrays: dict[str, Stored] = {}
    for name, shape, kind in scipy.io.whosmat(stack.enter_context(path.open("rb"))):
        if kind == "struct":
            arrays.update(_fields(name, _variable(path, name)))
        elif kind.startswith(_NUMERIC) and not name.startswith("__"):
            arrays[name] = _stored(shape, functools.partial(_variable, path, name))
    return arrays


def write(path: Path, name: str, array: NDArray) -> None:
    """Write `array` as the one variable of a MATLAB 5 file."""
    if array.nbytes >= MAX_WRITTEN_BYTES:
        raise InputError("a .mat file holds under 2 GiB; write .h5, which MATLAB's h5read reads.")
    with path.open("wb") as file:
        scipy.io.savemat(file, {name: array})
