"""How fast files become checked problems, beside the format's own library and the same checks."""

import math
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import scipy.io

from benchmarks.shared.costs import command_rows, python_rows, sizes
from benchmarks.shared.timing import Row, seconds
from rrmzoo.channels import from_deepmimo, from_sionna, generate
from rrmzoo.files import read, write_array
from solvers import Interference

USUAL = 2000
_MOST_LONG_ROWS = 200_000
_FLAGS = ("--problem", "interference", "--noise", 1, "--max-power", 1)


def _hdf5(path: Path) -> np.ndarray:
    with h5py.File(path) as file:
        return file["power"][()]


def _csv(path: Path) -> np.ndarray:
    table = np.loadtxt(path, delimiter=",", ndmin=2)
    return table.reshape(len(table), math.isqrt(table.shape[1]), -1)


def _write_matlab_73(path: Path, gain: np.ndarray) -> None:
    hdf5storage.savemat(str(path), {"power": gain}, store_python_metadata=False)


def _write_short_csv(path: Path, gain: np.ndarray) -> None:
    np.savetxt(path, gain.reshape(len(gain), -1), "%.5e", ",")


def _write_long_csv(path: Path, gain: np.ndarray) -> None:
    rows = np.c_[np.indices(gain.shape).reshape(3, -1).T, gain.ravel()]
    np.savetxt(path, rows, "%d,%d,%d,%.17g", header="sample,rx,tx,gain", comments="")


def _long_csv(path: Path) -> np.ndarray:
    rows = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
    places = rows[:, :3].T.astype(int)
    gain = np.zeros(places.max(axis=1) + 1)
    gain[*places] = rows[:, 3]
    return gain


_FORMATS: dict[
    str, tuple[str, Callable[[Path, np.ndarray], None], Callable[[Path], np.ndarray]]
] = {
    ".npy": (".npy", write_array, np.load),
    ".npz": (".npz", write_array, lambda path: np.load(path)["power"]),
    ".h5": (".h5", write_array, _hdf5),
    "MATLAB 5": (".mat", write_array, lambda path: scipy.io.loadmat(path)["power"]),
    "MATLAB 7.3": (".mat", _write_matlab_73, lambda path: _hdf5(path).T),
    "CSV, every digit": (".csv", write_array, _csv),
    "CSV, 6 digits": (".csv", _write_short_csv, _csv),
    "CSV, long": (".csv", _write_long_csv, _long_csv),
}
"""Each format's suffix, its writer and its plain loader."""


def _plainly(load: Callable[[Path], np.ndarray], path: Path) -> Interference:
    return Interference(load(path), noise=1, max_power=1)


def _file_rows(samples: int, links: int = 10) -> Iterator[Row]:
    """The command is `allocate equal_power`, which does little but read."""
    gain = generate("rayleigh", samples=samples, links=links).gain
    for name, (suffix, write, load) in _FORMATS.items():
        if write is _write_long_csv and gain.size > _MOST_LONG_ROWS:
            continue
        with tempfile.TemporaryDirectory() as folder:
            path, case = Path(folder, f"gain{suffix}"), f"{name}, K = {links:,}, S = {samples:,}"
            write(path, gain)
            ours = partial(read, path, Interference, noise=1, max_power=1)
            ratio = seconds(partial(_plainly, load, path), 3) / seconds(ours, 3)
            yield from python_rows(case, ours)
            yield Row(case, "speed over the plain loader", ratio)
            if samples == 10 * USUAL:
                output = Path(folder, "power.npy")
                yield from command_rows(
                    case, "allocate", "equal_power", path, "-o", output, *_FLAGS
                )


def _simulator_rows(samples: int) -> Iterator[Row]:
    """Take 4 users of a station with 4 antennas, on 32 subcarriers. These have no command."""
    h = np.full((samples, 4, 1, 1, 4, 1, 32), 1e-3j, np.complex64)
    calls = {
        "Sionna": partial(from_sionna, h),
        "DeepMIMO": partial(from_deepmimo, h.reshape(-1, 1, 4, 32), total_subcarriers=32, users=4),
    }
    for name, convert in calls.items():
        call = partial(convert, "ofdma", noise=1, max_power=1)
        yield from python_rows(f"{name} array, S = {samples:,}", call)


def rows() -> Iterator[Row]:
    """Read each format at three sizes, and with very long rows."""
    for samples in sizes(USUAL):
        yield from _file_rows(samples)
        yield from _simulator_rows(samples)
    yield from _file_rows(5, links=1000)
