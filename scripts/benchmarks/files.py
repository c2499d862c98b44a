"""How fast files become checked problems, beside the format's own library and the same checks."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
import scipy.io

from benchmarks.timing import Row, seconds
from rrmzoo.channels import generate
from rrmzoo.files import read, write_array
from solvers import Interference


def _hdf5(path: Path) -> np.ndarray:
    with h5py.File(path) as file:
        return file["power"][()]


_PLAIN: dict[str, Callable[[Path], np.ndarray]] = {
    ".npy": np.load,
    ".h5": _hdf5,
    ".mat": lambda path: scipy.io.loadmat(path)["power"],
    ".csv": lambda path: np.loadtxt(path, delimiter=",").reshape(-1, 10, 10),
}


def _plain(path: Path) -> Interference:
    return Interference(_PLAIN[path.suffix](path), noise=1, max_power=1)


def rows() -> Iterator[Row]:
    """Read 1, 2,000 and 20,000 samples of 10 links from each format."""
    with tempfile.TemporaryDirectory() as folder:
        for samples in (1, 2_000, 20_000):
            gain = generate("rayleigh", samples=samples).gain
            for suffix in _PLAIN:
                path = Path(folder) / f"gain{suffix}"
                write_array(path, gain)
                ours = seconds(functools.partial(read, path, Interference, noise=1, max_power=1), 2)
                plain = seconds(functools.partial(_plain, path), 2)
                case = f"read {suffix}, K = 10, S = {samples:,}"
                yield Row(case, "ms", 1e3 * ours)
                yield Row(case, "× the plain loader's speed", plain / ours)
