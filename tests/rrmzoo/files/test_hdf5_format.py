from pathlib import Path

import h5py
import numpy as np
import pytest

from rrmzoo.files import open_problem, read
from solvers import InputError

LIMITS = {"noise": 1e-13, "max_power": 0.2}
LINKS = np.random.default_rng(0).exponential(1e-10, (6, 3, 3))


def save(path="t.h5", **items):
    with h5py.File(path, "w") as file:
        file.update(items)


def gain(path="t.h5", kind="interference", **options):
    return read(path, kind, **LIMITS | options).gain


def test_links_are_followed_and_a_broken_one_is_named():
    save("part.h5", H=LINKS)
    save(H=h5py.ExternalLink("part.h5", "H"), latest=h5py.SoftLink("/H"), up=h5py.SoftLink("/"))
    assert np.array_equal(gain(), LINKS)
    assert np.array_equal(gain(key="latest"), LINKS)
    save(H=h5py.ExternalLink("gone.h5", "H"), distance=LINKS + 50)
    with pytest.raises(InputError, match="--key"):
        gain()
    with pytest.raises(InputError, match=r"gone\.h5, which is missing"):
        gain(key="H")


def test_a_virtual_data_set_needs_all_its_parts():
    Path("run").mkdir()
    layout = h5py.VirtualLayout(LINKS.shape, "f8")
    layout[:3], layout[3:] = (h5py.VirtualSource(f"{n}.h5", "H", (3, 3, 3)) for n in "ab")
    with h5py.File("run/t.h5", "w") as file:
        file.create_virtual_dataset("H", layout)
    save("run/a.h5", H=LINKS[:3])
    for name in ("other", "H"):
        with pytest.raises(InputError, match=r"'H' in b\.h5 is missing"):
            gain("run/t.h5")
        save("run/b.h5", **{name: LINKS[3:]})
    assert np.array_equal(gain("run/t.h5"), LINKS)


def test_a_missing_filter_is_named():
    with h5py.File("t.h5", "w") as file:
        data = file.create_dataset("H", (2, 2), "f8", compression=32015, allow_unknown_filter=True)
        data.id.write_direct_chunk((0, 0), b"compressed")
    with pytest.raises(InputError, match=r"filter 32015.*hdf5plugin"):
        gain()


@pytest.mark.parametrize("names", [("re", "im"), ("Imag", "Real")])
def test_elements_that_are_arrays_of_pairs(names):
    pair = np.dtype([(name, "f8") for name in names])
    values = np.rec.fromarrays([3 * LINKS, 4 * LINKS], dtype=pair)
    with h5py.File("t.h5", "w") as file:
        file.create_dataset("h", (3,), np.dtype((pair, (3, 6))))[...] = values.transpose(1, 2, 0)
    with open_problem("t.h5", "interference", axes="rx,tx,sample", **LIMITS) as source:
        np.testing.assert_allclose(source[2:4].gain, 25 * LINKS[2:4] ** 2)
    np.save("t.npy", values)
    np.testing.assert_allclose(gain("t.npy"), 25 * LINKS**2)


def test_records_and_rows_of_any_length():
    records = np.zeros(6, [("time", "f8"), ("site", "S4"), ("H", "f8", (3, 3))])
    records["H"] = LINKS
    save(log=records)
    assert np.array_equal(gain(), LINKS)
    with h5py.File("t.h5", "w") as file:
        rows = file.create_dataset("H", (6,), h5py.vlen_dtype("f8"))
        for n, row in enumerate(LINKS[:, 0]):
            rows[n] = row
    assert np.array_equal(gain(kind="single-link"), LINKS[:, 0])
