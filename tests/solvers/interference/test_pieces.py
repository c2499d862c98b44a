"""What a large sample may cost: memory, and the wait after Ctrl-C."""

import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import rrmzoo
from solvers import certify, solve, wmmse
from solvers.interference.schedulers import fplinq, itlinq
from solvers.support import parallel


@pytest.mark.parametrize("allocate", [partial(solve, effort=0.01), wmmse, fplinq, itlinq])
@pytest.mark.parametrize("scenario", ["ad-hoc", "rayleigh"])
def test_a_large_sample_takes_about_one_more_copy_of_its_gains(allocate, scenario):
    problem = rrmzoo.generate(scenario, samples=1, links=1280)[0]
    allocate(rrmzoo.generate(scenario, samples=1, links=40))  # compiles
    tracemalloc.start()
    allocate(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * problem.gain.nbytes


@pytest.mark.parametrize(
    ("endless", "links"),
    [
        (partial(solve, effort=1e12), 10),
        (partial(solve, effort=1e12), 400),
        (partial(wmmse, iterations=10**15), 10),
        (partial(certify, tol=1e-9), 60),
    ],
)
def test_ctrl_c_ends_every_thread_of_an_endless_job(endless, links, monkeypatch):
    problem = rrmzoo.generate("ad-hoc", samples=2, links=links)
    certify(problem[0], time_limit=0.01), wmmse(problem)  # compiles
    main = threading.main_thread().ident
    with ThreadPoolExecutor(parallel.THREADS) as pool:  # leaving waits for its threads
        monkeypatch.setattr(parallel, "_pool", lambda: pool)
        threading.Timer(0.1, signal.pthread_kill, [main, signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            endless(problem)
