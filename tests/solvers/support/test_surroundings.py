"""Caches, memory, interruption and progress."""

import os
import subprocess
import sys
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest

import rrmzoo
import solvers
from solvers.support import memory, parallel, progress

KERNEL = """
from solvers.support.compiling import kernel
@kernel
def doubled(x):
    return 2 * x
assert doubled(2.0) == 4.0
"""
NO_FOLDER = """
from numba.core import caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
"""


def test_a_kernel_compiles_with_a_damaged_cache_or_none(tmp_path):
    def run(code):
        (tmp_path / "script.py").write_text(code)
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        subprocess.run([sys.executable, tmp_path / "script.py"], check=True, env=environment)

    run(KERNEL)
    for pattern in ("*.nbc", "*.nbi"):
        (cached,) = tmp_path.rglob(pattern)
        cached.write_bytes(cached.read_bytes()[:20])
        run(KERNEL)
        assert cached.stat().st_size > 20
    run(NO_FOLDER + KERNEL)


def test_a_job_past_the_free_memory_is_refused(monkeypatch):
    assert memory.free_bytes() > 0
    monkeypatch.setattr(memory, "free_bytes", lambda: 10**9)
    with pytest.raises(solvers.InputError, match=r"6\.4 GB of memory, but 1\.0 GB"):
        rrmzoo.generate("rayleigh", samples=1, links=20_000)


def test_pieces_cover_every_sample_once():
    seen = np.zeros(5000, int)

    def work(rows):
        seen[rows] += 1

    parallel.for_each_piece(rrmzoo.generate("rayleigh", samples=5000, links=2), work)
    assert (seen == 1).all()


def test_an_interrupted_job_stops_its_threads(monkeypatch):
    started, stopped = threading.Event(), threading.Event()

    def work(rows):
        started.set()
        with pytest.raises(CancelledError):
            while not stopped.wait(0.001):
                parallel.check_cancelled()
        stopped.set()

    def interrupt(*arguments):
        started.wait(30)
        raise KeyboardInterrupt

    monkeypatch.setattr(parallel, "wait", interrupt)
    with pytest.raises(KeyboardInterrupt):
        parallel.spread(work, [slice(0, 1)], 1, lengthy=True)
    assert stopped.wait(30)


def test_a_long_job_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1.0)
    monkeypatch.setattr(threading, "main_thread", threading.current_thread)
    for always in (False, True):
        monkeypatch.setattr(progress.Progress, "always", always)
        parallel.spread(lambda rows: None, [slice(0, 3), slice(3, 7)], 7)
        assert ("/7" in capsys.readouterr().err) == always
