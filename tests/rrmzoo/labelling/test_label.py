import os
import signal
import subprocess
import sys
import time
import tracemalloc

import cloudpickle
import h5py
import numpy as np
import pytest

import solvers
from rrmzoo.channels import generate
from rrmzoo.cli.main import main
from rrmzoo.files import open_problem
from rrmzoo.labelling import cluster, label, load_labels, remote
from solvers import InputError

psutil = pytest.importorskip("psutil")

PROBLEM = generate("cellular", samples=300, subcarriers=4)


@pytest.fixture(scope="module")
def client():
    """Two real worker processes on loopback."""
    with cluster.connected(None, 2, 2) as client:
        yield client


@pytest.fixture
def run(client, tmp_path):
    def run(source=PROBLEM, method="water_filling", **options):
        address = client.scheduler.address
        return label(source, tmp_path / "out", method, scheduler=address, progress=False, **options)

    return run


def shards(folder):
    return sorted(folder.glob("*.npy"))


def test_everything_listens_on_loopback(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    sockets = [socket for process in processes for socket in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_lost_and_damaged_shards_alone_are_made_again(run, tmp_path):
    out, expected = tmp_path / "out", solvers.water_filling(PROBLEM)
    assert run(shard_samples=70) == 300
    files = shards(out)
    files[1].unlink()
    files[4].write_bytes(files[4].read_bytes()[:200])
    with pytest.raises(InputError, match="unfinished: samples 70 to 139"):
        load_labels(out)
    assert np.array_equal(load_labels(out, slice(150, 250)), expected[150:250])
    assert [run(), run()] == [90, 0]
    assert np.array_equal(load_labels(out), expected)


def test_a_killed_job_and_a_killed_worker_lose_nothing(client, tmp_path):
    out = tmp_path / "out"
    PROBLEM.save(tmp_path / "p.npz")
    words = ["label", str(tmp_path / "p.npz"), "-o", str(out), "--method", "water_filling"]
    words += ["--scheduler", client.scheduler.address, "--shard-samples", "1"]
    code = "from rrmzoo.cli.main import main; main()"
    with subprocess.Popen([sys.executable, "-c", code, *words], stderr=subprocess.DEVNULL) as job:

        def wait_for(count):
            while len(shards(out)) < count:
                assert job.poll() is None
                time.sleep(0.005)

        try:
            wait_for(10)
            os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
            wait_for(len(shards(out)) + 20)
        finally:
            job.kill()
    kept = {file: file.stat().st_ino for file in shards(out)}
    assert len(kept) < 300
    assert main(words) == 0
    assert kept == {file: file.stat().st_ino for file in kept}
    assert len(list(out.iterdir())) == 301
    assert np.array_equal(load_labels(out), solvers.water_filling(PROBLEM))


def test_input_is_streamed(run, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("H", (2500, 100, 100), "f8", chunks=(10, 100, 100), fillvalue=1)
    tracemalloc.start()
    with open_problem(tmp_path / "a.h5", "interference", noise=1, max_power=2) as source:
        run(source, "equal_power")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2500 * 100 * 100 / 2
    assert np.array_equal(load_labels(tmp_path / "out"), np.full((2500, 100), 2.0))


def test_a_single_sample_gives_labels_without_a_sample_axis(run, tmp_path):
    run(PROBLEM[0])
    assert np.array_equal(load_labels(tmp_path / "out"), solvers.water_filling(PROBLEM[0]))


def test_a_folder_of_other_input_or_settings_is_refused(run):
    run(shard_samples=300)
    gain = PROBLEM.gain.copy()
    gain[-1, -1, -1, -1] *= 2
    for options, message in [
        ({"source": PROBLEM.replace(gain=gain)}, "other channels"),
        ({"source": PROBLEM.replace(max_power=1)}, "other channels"),
        ({"method": "equal_power"}, "method water_filling"),
        ({"shard_samples": 10}, "shard_samples 300"),
    ]:
        with pytest.raises(InputError, match=message):
            run(**options)


def test_fine_tuning_takes_only_the_labels_of_its_own_file(run, tmp_path, capsys):
    links = generate("single-link", samples=20)
    run(links)
    words = ["finetune", "power_dnn_n32", tmp_path / "p.npz", "-o", tmp_path / "m.keras"]
    words += ["--steps", "1", "--labels", tmp_path / "out"]
    for problem, status in ((links[::-1], 2), (links, 0)):
        problem.save(tmp_path / "p.npz")
        assert main(list(map(str, words))) == status
    assert "labels for other channels" in capsys.readouterr().err


def test_bad_input_is_refused_before_a_folder_is_made(run, tmp_path):
    gain = np.ones((70, 100, 100))
    gain[-1, 0, 0] = np.nan
    np.save(tmp_path / "a.npy", gain)
    with (
        open_problem(tmp_path / "a.npy", "interference", noise=1, max_power=1) as source,
        pytest.raises(InputError, match=r"from sample 52.*NaN"),
    ):
        run(source, "equal_power")
    for options, message in [
        ({"method": "random_power"}, "cannot label"),
        ({"source": generate("rayleigh", samples=2)}, "takes"),
        ({"options": {"tol": 0.1}}, "no option"),
        ({"workers": 2}, "leave it out"),
    ]:
        with pytest.raises(InputError, match=message):
            run(**options)
    assert not (tmp_path / "out").exists()
    with pytest.raises(InputError, match="holds no labels"):
        label(PROBLEM, tmp_path)
    with pytest.raises(InputError, match="not a folder of labels"):
        load_labels(tmp_path)


def test_beams_and_neighbour_lists_are_labelled_whole(client, tmp_path):
    dense = generate("ad-hoc", samples=5)
    lists = solvers.SparseInterference.from_matrix(dense.gain, 3, noise=1e-13, max_power=0.2)
    for problem in generate("miso", samples=5), lists:
        problem.save(path := tmp_path / f"{problem.NAME}.npz")
        out = tmp_path / problem.NAME
        label(path, out, "equal_power", scheduler=client.scheduler.address, progress=False)
        assert np.array_equal(load_labels(out, of=problem), solvers.equal_power(problem))


def test_a_users_objective_is_told_apart_by_what_it_computes(run):
    def priced(price):
        objective = solvers.Objective(lambda xp, rates, power: xp.sum(rates - price * power, -1))
        return generate("rayleigh", samples=3).replace(objective=objective)

    assert [run(priced(1), "equal_power"), run(priced(1), "equal_power")] == [3, 0]
    with pytest.raises(InputError, match="other channels or limits"):
        run(priced(2), "equal_power")


def test_a_worker_with_another_rrmzoo_or_none_is_named(run, client, monkeypatch):
    _, task = remote.portable_functions()
    older = "0.0.1 (solvers 00000000)"
    monkeypatch.setattr(remote, "portable_functions", lambda: (lambda: older, task))
    with pytest.raises(InputError, match=r"worker has rrmzoo .* this is version 0\.0\.1"):
        run()
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)('1 (solvers 1)', b''))"
    bare = f"import sys; sys.modules['rrmzoo'] = sys.modules['solvers'] = None; {code}"
    done = subprocess.run(
        [sys.executable, "-c", bare], input=cloudpickle.dumps(task), capture_output=True
    )
    assert done.stdout.strip() == b"('release', None)"
