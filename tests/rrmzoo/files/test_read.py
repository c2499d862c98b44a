import itertools
import pickle
import tracemalloc

import h5py
import hdf5storage
import numpy as np
import pytest
import scipy.io

from rrmzoo.channels import SCENARIOS, generate
from rrmzoo.files import SUFFIXES, check_output, open_problem, read, write_array
from solvers import Beamforming, InputError, Interference

LIMITS = {"noise": 1.0, "max_power": 1.0}
H = np.random.default_rng(0).normal(size=(5, 3, 3, 2)) @ [1, 1j]
GAIN = np.abs(H) ** 2


def save_matlab_5(path, arrays):
    scipy.io.savemat(path, arrays)


def save_matlab_73(path, arrays):
    hdf5storage.savemat(str(path), arrays, store_python_metadata=False)


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


WRITERS = [
    ("a.mat", save_matlab_5),
    ("a.mat", save_matlab_73),
    ("a.h5", save_hdf5),
    ("a.npz", lambda path, arrays: np.savez_compressed(path, **arrays)),
    ("a.npy", lambda path, arrays: np.save(path, arrays["H"])),
    ("a.npy", lambda path, arrays: np.save(path, np.asfortranarray(arrays["H"]))),
]


@pytest.mark.parametrize(("name", "save"), WRITERS)
def test_every_format_and_axis_order_reads_alike_whole_and_in_parts(tmp_path, name, save):
    h = np.random.default_rng(1).normal(size=(5, 3, 1, 4, 2)) @ [1, 1j]
    names = np.array(["sample", "user", "station", "subcarrier"])
    for order in list(itertools.permutations(range(4)))[::4]:
        path = tmp_path / f"{order}{name}"
        save(path, {"H": h.transpose(order), "snr": 3.0})
        with open_problem(path, "multicell", axes=",".join(names[list(order)]), **LIMITS) as source:
            for rows in (slice(1, 3), slice(None), slice(0, 1)):
                np.testing.assert_allclose(source[rows].gain, np.abs(h[rows]) ** 2)


@pytest.mark.parametrize("save", [save_matlab_5, save_matlab_73])
def test_matlab_structs_vectors_and_dropped_axes(tmp_path, save):
    path = tmp_path / "a.mat"
    save(path, {"run": {"H": H[0], "note": "site A"}, "w": np.array([[1.0], [2.0], [3.0]])})
    problem = read(path, Interference, key="run.H", axes="rx,tx,sample", weights="@w", **LIMITS)
    np.testing.assert_allclose(problem.gain, GAIN[:1])
    assert problem.weights.tolist() == [1, 2, 3]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_written_arrays_come_back_exactly(tmp_path, suffix):
    path = tmp_path / f"Mesures été{suffix.upper()}"
    write_array(path, GAIN)
    assert np.array_equal(read(path, "interference", **LIMITS).gain, GAIN)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("array", "options"),
    [
        (np.abs(H), {"values": "amplitude"}),
        (10 * np.log10(GAIN), {"values": "dB"}),
        (-10 * np.log10(GAIN), {"values": "loss-db"}),
        (H.astype(">c16"), {}),
        (np.stack([H.real, H.imag]), {"axes": "complex,sample,rx,tx"}),
        (np.stack([H * 0, H * 2**0.5], 1), {"axes": "sample,antenna,rx,tx"}),
        (
            np.array([[GAIN / 4] * 2] * 2),
            {"axes": "antenna,antenna,sample,rx,tx", "antennas": "sum"},
        ),
        (10 * np.log10([GAIN / 2, GAIN * 1.5]), {"axes": "antenna,sample,rx,tx", "values": "db"}),
        (GAIN.reshape(5, 9), {"shape": "3x3"}),
        (GAIN.transpose(0, 2, 1).reshape(5, 9), {"shape": (3, 3), "axes": "tx,rx"}),
        (GAIN.reshape(5, 9).T, {"shape": "3,3", "axes": "rx,tx,sample"}),
    ],
)
def test_values_and_flat_rows(tmp_path, array, options):
    np.save(tmp_path / "a.npy", array)
    problem = read(tmp_path / "a.npy", "interference", **options, **LIMITS)
    np.testing.assert_allclose(problem.gain, GAIN)


@pytest.mark.parametrize(
    ("text", "watts"),
    [
        ("-102dBm", 10**-13.2),
        ("−30 dbw", 1e-3),
        ("200mW", 0.2),
        ("10µW", 1e-5),
        ("1e-3", 1e-3),
        ("1W,0dBm,2", [1, 1e-3, 2]),
        (["1mW", 2, 3], [1e-3, 2, 3]),
    ],
)
def test_powers_take_units(tmp_path, text, watts):
    np.save(tmp_path / "a.npy", GAIN * 1e-9)
    problem = read(tmp_path / "a.npy", "interference", noise=text, max_power=1)
    np.testing.assert_allclose(problem.noise, watts)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_saved_problems_come_back_and_take_overrides(tmp_path, scenario):
    problem, path = generate(scenario, samples=4), tmp_path / "p.npz"
    for saved in (problem[0], problem):
        saved.save(path)
        np.testing.assert_equal(read(path).fields(), saved.fields())
        assert read(path).single == saved.single
    with open_problem(path) as source:
        np.testing.assert_equal(source[1:3].fields(), problem[1:3].fields())
    assert read(path, max_power="2mW").max_power == 2e-3
    for options in ({"values": "db"}, {"axes": "sample"}, {"key": "gain"}, {"colour": 1}):
        with pytest.raises(InputError, match=next(iter(options))):
            read(path, **options)


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ({"a": GAIN, "b": GAIN}, {}, "several arrays.*--key"),
        ({"a": GAIN}, {"key": "b"}, "no numeric array 'b'; it has a"),
        ({"a": GAIN}, {"problem": None}, "--problem"),
        ({"a": GAIN}, {"problem": "mesh"}, "problem is .mesh.; choose"),
        ({"a": GAIN}, {"noise": None}, "--noise"),
        ({"a": GAIN}, {"noise": "3dB"}, "-102dBm"),
        ({"a": GAIN}, {"noise": "3MW"}, "-102dBm"),
        ({"a": GAIN}, {"max_power": "0,2"}, "decimal comma.* 0.2 .* 0.0,2 "),
        ({"a": GAIN}, {"noise": "-102,5dBm"}, "decimal comma"),
        ({"a": GAIN}, {"min_rate": "1,5"}, "decimal comma"),
        ({"a": GAIN + 80}, {"noise": 1e-13}, "--values loss-db"),
        ({"a": GAIN + 140}, {"noise": 1e-13, "values": "db"}, "--values loss-db"),
        ({"a": GAIN - 80}, {"noise": 1e-13, "values": "loss-db"}, "--values db"),
        ({"PL_dB": GAIN}, {}, "says dB"),
        ({"a": GAIN, "P_dB": 3}, {"max_power": "@P_dB"}, "dBm or dBW"),
        ({"a": [GAIN, -GAIN / 2]}, {"axes": "antenna,sample,rx,tx"}, "--values db"),
        ({"a": [GAIN] * 3}, {"axes": "complex,sample,rx,tx"}, "length 3"),
        ({"a": GAIN}, {"antennas": "sum"}, "no antenna axis"),
        ({"a": GAIN}, {"columns": "0:3"}, "needs a table"),
        ({"a": GAIN}, {"header": True}, "no table"),
        ({"a": GAIN}, {"problem": Beamforming, "values": "db"}, "h itself"),
        ({"a": GAIN}, {"ber": 1e-3}, "does not apply"),
        ({"a": GAIN}, {"axes": "rx,rx,sample"}, "each once"),
        ({"a": GAIN}, {"axes": "rx,tx"}, "names 2 axes"),
        ({"a": GAIN}, {"shape": "2,2"}, "rows of 4"),
        ({"a": GAIN.T}, {}, "--axes"),
        ({"a": GAIN[None]}, {}, "--shape"),
        ({"a": -GAIN}, {}, "--values db"),
        ({"a": GAIN * np.nan}, {}, "NaN"),
        ({"a": GAIN[:0]}, {}, "empty"),
        ({"a": H}, {"values": "db"}, "complex"),
        ({"a": np.array([["a"]])}, {}, "real numbers"),
    ],
)
def test_bad_input_gets_one_sentence(tmp_path, arrays, options, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path / "a.npz", **({"problem": "interference"} | LIMITS | options))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(("name", "save"), WRITERS)
def test_truncated_files_are_refused(tmp_path, name, save):
    path = tmp_path / name
    save(path, {"H": H})
    whole = path.read_bytes()
    for length in (0, 5, 130, len(whole) // 2, len(whole) - 9):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"truncated|empty"):
            read(path, "interference", **LIMITS)


def test_pickles_are_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(tmp_path / "a.npy", np.array([Trap()]))
    np.savez(tmp_path / "b.npz", gain=np.array([Trap()]))
    (tmp_path / "c.npy").write_bytes(pickle.dumps(Trap()))
    for name, message in (("a.npy", "pickled"), ("b.npz", "pickled"), ("c.npy", "not a .npy")):
        with pytest.raises(InputError, match=message):
            read(tmp_path / name, "interference", **LIMITS)
    assert not (tmp_path / "ran").exists()


def test_a_huge_file_is_refused_unread_but_can_be_streamed(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("H", (10**9, 10, 10), "f4", chunks=(10, 10, 10), fillvalue=2)
    tracemalloc.start()
    with pytest.raises(InputError, match="past the limit"):
        read(tmp_path / "a.h5", "interference", **LIMITS)
    with open_problem(tmp_path / "a.h5", "interference", **LIMITS) as source:
        assert source[-3:].gain.sum() == 600
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def test_outputs_are_checked_before_work(tmp_path):
    source = tmp_path / "a.npy"
    source.write_bytes(b"kept")
    (tmp_path / "link.npy").symlink_to(source)
    (tmp_path / "folder.npy").mkdir()
    refusals = {
        "link.npy": "also an input",
        "b.txt": "must end in",
        "missing/b.npy": "cannot write",
        "folder.npy": "is a folder",
    }
    for name, message in refusals.items():
        with pytest.raises(InputError, match=message):
            check_output(tmp_path / name, [source, "a_preset"], SUFFIXES)
    with pytest.raises(InputError):
        write_array(source, [["text"]])
    assert source.read_bytes() == b"kept"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_beamforming_keeps_phases_and_signs(suffix):
    for h in (H, H.real):
        write_array(f"h{suffix}", h.mT)
        problem = read(f"h{suffix}", Beamforming, shape="3,3", axes="sample,antenna,user", **LIMITS)
        assert np.array_equal(problem.channel, h)


class Tagged(Interference):
    def __init__(self, gain, *, tag="none", **keywords):
        super().__init__(gain, **keywords)
        self._settings["tag"] = tag


def test_a_users_problem_comes_back_as_itself():
    write_array("h.csv", GAIN)
    problem = read("h.csv", Tagged, tag="site A", noise="1mW", max_power=1, weights="1,2,3")
    assert (type(problem), problem.tag, problem.noise) == (Tagged, "site A", 1e-3)
    problem.save("own.npz")
    Interference(GAIN, **LIMITS).save("plain.npz")
    for arguments in (["own.npz"], ["own.npz", "interference"], ["plain.npz", Tagged]):
        assert type(read(*arguments)) is Tagged
    assert read("own.npz").tag == "site A"
    with pytest.raises(InputError, match="saved Tagged problem"):
        read("own.npz", "ofdma")


def test_public_files(public_data):
    wifi = read(public_data / "nexmon_43455c0.mat", "single-link", noise=1e3, max_power=256)
    assert wifi.shape == (566, 256)
    assert (~wifi.gain.any(axis=1)).sum() == 18
    assert read(public_data / "global_optima.h5", "interference", **LIMITS).shape == (50, 20, 20)
