import io
import struct
from contextlib import ExitStack
from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from rrmzoo.files import open_problem, read
from rrmzoo.files.formats import open_contents
from solvers import InputError

STORED = Path(__file__).parents[2] / "stored"
LIMITS = {"noise": 1e-13, "max_power": 0.2}
RNG = np.random.default_rng(0)
LINKS, DISTANCES = RNG.exponential(1e-10, (5, 3, 3)), RNG.uniform(5, 50, (5, 3, 3))


def version_5(**variables):
    scipy.io.savemat("t.mat", variables)


def version_73(**variables):
    sparse = {k: variables.pop(k) for k, v in [*variables.items()] if scipy.sparse.issparse(v)}
    hdf5storage.savemat("t.mat", variables, store_python_metadata=False, truncate_existing=True)
    with h5py.File("t.mat", "a") as file:
        for name, matrix in sparse.items():
            group = file.create_group(name)
            group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=matrix.shape[0])
            indices, starts = matrix.indices.astype("u8"), matrix.indptr.astype("u8")
            group.update(data=matrix.data, ir=indices, jc=starts)


both_versions = pytest.mark.parametrize("save", [version_5, version_73])


def cells(arrays):
    row = np.empty((1, len(arrays)), object)
    row[0] = list(arrays)
    return row


def problem(kind="interference", **options):
    return read("t.mat", kind, **LIMITS | options)


@both_versions
def test_cells_of_equal_matrices_are_samples(save):
    save(H=cells(LINKS), distance=DISTANCES[0], names=cells(["a", "b"]))
    assert np.array_equal(problem().gain, LINKS)
    with open_problem("t.mat", "interference", axes="rx,sample,tx", **LIMITS) as source:
        assert np.array_equal(source.gain(slice(1, 2)), LINKS[None, :, 1])
    save(H=cells(LINKS[:, :, :1]))
    assert np.array_equal(problem("single-link").gain, LINKS[:, :, 0])


@both_versions
def test_what_cannot_be_read_is_still_a_candidate(save):
    save(H=cells([LINKS[0], LINKS[0, :2, :2]]), distance=DISTANCES)
    with pytest.raises(InputError, match=r"H \(unreadable\).*--key"):
        problem()
    with pytest.raises(InputError, match=r"not arrays of one shape \(\(3, 3\) and \(2, 2\)"):
        problem(key="H")


@both_versions
def test_a_sparse_matrix(save):
    save(H=scipy.sparse.csc_array(np.triu(LINKS[0])), distance=DISTANCES)
    with pytest.raises(InputError, match="several arrays"):
        problem()
    assert np.array_equal(problem(key="H").gain, np.triu(LINKS[0]))


@both_versions
def test_fields_of_a_struct_array(save):
    users = np.empty((1, 5), [("H", object), ("budget", object)])
    for n, gain in enumerate(LINKS):
        users[0, n] = (gain, np.array([[n + 1.0]]))
    save(run=users)
    links = problem(max_power="@run.budget")
    assert np.array_equal(links.gain, LINKS)
    assert links.max_power.ravel().tolist() == [1, 2, 3, 4, 5]


def opaque(name, matlab_class):
    """Return an object as version 5 stores it: three names, and a reference into a hidden store."""

    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    reference = io.BytesIO()
    scipy.io.savemat(reference, {"x": np.array([[0xDD000000], [2], [1], [1], [1], [1]], "u4")})
    names = b"".join(element(1, text.encode()) for text in (name, "MCOS", matlab_class))
    return element(14, element(6, struct.pack("<II", 17, 0)) + names + reference.getvalue()[128:])


def add_object(save, name, matlab_class):
    if save is version_5:
        Path("t.mat").write_bytes(Path("t.mat").read_bytes() + opaque(name, matlab_class))
        return
    with h5py.File("t.mat", "a") as file:
        file[name] = np.array([[0xDD000000, 2, 1, 1, 1, 1]], "u4")
        file[name].attrs.update(MATLAB_class=np.bytes_(matlab_class), MATLAB_object_decode=3)


@both_versions
def test_objects_are_neither_damage_nor_numbers(save):
    save(H=LINKS[:, 0])
    add_object(save, "site", "string")
    add_object(save, "day", "datetime")
    assert np.array_equal(problem("single-link").gain, LINKS[:, 0])
    add_object(save, "results", "table")
    assert np.array_equal(problem("single-link", key="H").gain, LINKS[:, 0])
    refusals = {None: "results.*--key", "results": "MATLAB table", "site": "no numeric array"}
    for key, message in refusals.items():
        with pytest.raises(InputError, match=message):
            problem("single-link", key=key)


def test_matlabs_own_strings(public_data):
    with pytest.raises(InputError, match="holds no numeric array"):
        read(public_data / "matlab_strings_v7.mat", "interference", **LIMITS)


@pytest.mark.parametrize("name", ["octave_hdf5.mat", "octave_v7.mat"])
def test_files_that_octave_wrote(name):
    cube = np.arange(1, 25).reshape(2, 3, 4, order="F")
    expected = {
        "H": cube,
        "Z": cube * (1 + 2j),
        "C": np.arange(1, 13).reshape(3, 2, 2),
        "Sp": [[1j, 0, 2j], [0, 3j, 0]],
        "s/G": [[1, 2], [3, 4]],
        "ue/cell": [[2, 1, 1]],
        "ue/h": [[1, 2], [3, 4], [5, 6]],
        "grid": [[1, 2, 3], [4, 5, 6]],
        "r": [[1, 2, 3, 4, 5]],
    }
    with ExitStack() as stack:
        contents = open_contents(STORED / name, stack)
        found = {key: item.whole().tolist() for key, item in contents.items() if all(item.shape)}
    assert found == {key: np.asarray(value).tolist() for key, value in expected.items()}


@pytest.mark.parametrize("name", ["t.mat", "t.txt"])
def test_octaves_text_format(name):
    Path(name).write_text("# Created by Octave 9\n# name: H\n# type: sparse matrix\n1 1 5\n")
    with pytest.raises(InputError, match=r"Octave's own text format.*save -v7"):
        read(name, "single-link", **LIMITS)


@pytest.mark.parametrize(
    ("kind", "size", "axes"),
    [
        ("ofdma", (5, 3), "user,subcarrier"),
        ("multicell", (5, 3, 2), "user,station,subcarrier"),
        ("d2d", (3, 3, 3), "rx,tx,channel"),
        ("single-link", (5, 1), "subcarrier"),
    ],
)
def test_a_dropped_last_axis_is_asked_about(kind, size, axes):
    version_5(G=np.full(size, 1e-10))
    limits = {"cellular_power": 1, "interference_limit": 1} if kind == "d2d" else {}
    with pytest.raises(InputError, match=f"--axes {axes}.*--axes sample,{axes}"):
        problem(kind, **limits)
    assert problem(kind, axes=axes, **limits).single
    assert problem(kind, axes=f"sample,{axes}", **limits).shape[::-1][0] == 1


def test_a_keyword_or_a_square_settles_a_dropped_axis():
    version_5(G=np.full((5, 3, 2), 1e-10))
    assert problem("multicell", serving="0,0,1").shape == (5, 3, 2, 1)
    assert problem("multicell", serving="0,0,1,1,2").shape == (1, 5, 3, 2)
    version_5(G=LINKS)
    assert problem("d2d", cellular_power=1, interference_limit=1).shape == (5, 3, 3, 1)


def test_vectors_are_a_links_or_a_samples():
    column = np.array([[1.0], [2], [3]])
    version_5(H=LINKS[:3], w=column, p=column, p_dBm=10 * column.T)
    assert problem(weights="@w").weights.tolist() == [1, 2, 3]
    np.testing.assert_allclose(problem(max_power="@p_dBm").max_power, [0.01, 0.1, 1])
    with pytest.raises(InputError, match=r"one a transmitter.*one a sample.*--max-power"):
        problem(max_power="@p")
    version_5(H=LINKS.transpose(1, 2, 0), p=np.arange(1.0, 6), w=DISTANCES[:, 0].T)
    links = problem(axes="rx,tx,sample", max_power="@p", weights="@w")
    assert links.max_power.tolist() == [[1], [2], [3], [4], [5]]
    assert np.array_equal(links.weights, DISTANCES[:, 0])


def test_stations_counted_from_one():
    def serving(stations, best, **options):
        gain = np.full((2, 3, 4, 2), 1e-12)
        gain[:, range(3), best] = 1e-9
        version_5(G=gain, cells=np.array(stations, float))
        return problem("multicell", serving="@cells", **options).serving.tolist()

    assert serving([1, 2, 4], best=[0, 1, 3]) == [0, 1, 3]
    assert serving([1, 2, 3], best=[1, 2, 3]) == [1, 2, 3]
    with pytest.raises(InputError, match="--count-from 1"):
        serving([1, 2, 3], best=[0, 1, 2])
    assert serving([1, 2, 3], best=[0, 1, 2], count_from=1) == [0, 1, 2]
    assert serving([1, 2, 3], best=[0, 1, 2], count_from=0) == [1, 2, 3]
    with pytest.raises(InputError, match="from 0 to 3"):
        serving([0, 2, 4], best=[0, 1, 3])


@both_versions
def test_a_sparse_problem_never_becomes_dense(save):
    links = 100_000
    matrix = scipy.sparse.diags_array([90.0, 110], offsets=[0, 1], shape=(links, links)).tocsc()
    save(L=matrix)
    scipy.sparse.save_npz("t.npz", matrix, compressed=False)
    for path, axes, neighbour in (("t.mat", None, 6), ("t.npz", "tx,rx", 4)):
        sparse = read(path, "sparse-interference", values="loss-db", axes=axes, **LIMITS)
        assert sparse.neighbours[5].tolist() == [5, neighbour]
        np.testing.assert_allclose(sparse.gain[5], [1e-9, 1e-11])
    save(L=matrix[:2, :2])
    np.testing.assert_allclose(problem(values="loss-db").gain, [[1e-9, 1e-11], [0, 1e-9]])


def test_a_sparse_problem_from_dense_gains_or_from_lists():
    version_5(H=LINKS)
    kept = problem("sparse-interference", keep=2)
    assert kept.shape == (5, 3, 2)
    np.testing.assert_allclose(kept.gain.sum(axis=-1) + kept.far_gain, LINKS.sum(axis=-1))
    version_5(g=kept.gain.T, near=kept.neighbours.T + 1.0)
    lists = problem("sparse-interference", neighbours="@near", axes="neighbour,rx,sample")
    assert np.array_equal(lists.gain, kept.gain)
    assert np.array_equal(lists.neighbours, kept.neighbours)
