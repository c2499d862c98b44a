"""NumPy's `.npz` archives."""

import zipfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rrmzoo.files.npy_format import stored_array
from rrmzoo.files.stored import Stored


def open_arrays(path: Path, stack: ExitStack) -> dict[str, Stored]:
    """Return the archive's arrays by name."""
    archive = stack.enter_context(zipfile.ZipFile(path))
    return {
        name.removesuffix(".npy"): stored_array(
            stack.enter_context(archive.open(name)), path, False
        )
        for name in archive.namelist()
        if name.endswith(".npy")
    }


def write(path: Path, name: str, array: NDArray) -> None:
    """Write `array` as the archive's one entry."""
    with path.open("wb") as file:
        np.savez(file, **{name: array})  # type: ignore[arg-type]
