"""NumPy's `.npy` files. Pickled arrays are refused, never run."""

import math
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from rrmzoo.files.stored import Stored, along, unpaired
from solvers.errors import InputError
from solvers.problems.storage import npy_header


def stored_array(file: IO[bytes], path: Path, mappable: bool) -> Stored:
    """Return the array in an open `.npy` file. A `mappable` one is `path` itself."""
    shape, fortran, dtype = npy_header(file)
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

    return Stored(shape, lambda axis, rows: unpaired(take(axis, rows)))


def open_arrays(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the file's one array, which has no name."""
    return {"": stored_array(stack.enter_context(path.open("rb")), path, mappable=True)}
