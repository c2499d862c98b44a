"""NumPy's `.npy` and `.npz` files. Pickled arrays are refused, never run."""

import math
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from rrmzoo.files.stored import Stored, along
from solvers.errors import InputError


def _stored(file: IO[bytes], path: Path, mappable: bool) -> Stored:
    old = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(file)
    start = file.tell()
    if dtype.hasobject:
        raise InputError(
            f"{path} holds pickled Python objects, which could run code when loaded; "
            "save a plain numeric array instead."
        )

    def load() -> NDArray:
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)

    fallback = Stored.loaded_whole(shape, load)
    outermost = len(shape) - 1 if fortran else 0

    def take(axis: int, rows: slice) -> NDArray:
        if not shape or rows == slice(0, shape[axis]):
            return load()
        if axis != outermost:
            if mappable:
                return np.array(np.load(path, mmap_mode="r")[along(axis, rows)])
            return fallback.take(axis, rows)
        part = (*shape[:axis], rows.stop - rows.start, *shape[axis + 1 :])
        row_bytes = dtype.itemsize * math.prod(shape) // shape[axis]
        file.seek(start + rows.start * row_bytes)
        values = np.frombuffer(file.read(part[axis] * row_bytes), dtype)
        return values.reshape(part, order="F" if fortran else "C")

    return Stored(shape, take)


def open_npy(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the file's one array, which has no name."""
    return {"": _stored(stack.enter_context(path.open("rb")), path, mappable=True)}


def open_npz(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the archive's arrays by name."""
    archive = stack.enter_context(zipfile.ZipFile(path))
    return {
        name.removesuffix(".npy"): _stored(stack.enter_context(archive.open(name)), path, False)
        for name in archive.namelist()
        if name.endswith(".npy")
    }


def write_npy(path: Path, name: str, array: NDArray) -> None:
    """Write `array` alone."""
    with path.open("wb") as file:
        np.save(file, array, allow_pickle=False)


def write_npz(path: Path, name: str, array: NDArray) -> None:
    """Write `array` as the archive's one entry."""
    with path.open("wb") as file:
        np.savez(file, **{name: array})  # type: ignore[arg-type]
