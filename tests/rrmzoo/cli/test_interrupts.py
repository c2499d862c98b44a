"""Ctrl-C in a process of its own, which would otherwise hang far past the tests' timeout."""

import subprocess
import sys

import pytest

SCRIPT = """
import os, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
from rrmzoo.cli import interrupts
from solvers.support.atomic import written_whole

def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(600)

def swallowed():
    try:
        ctrl_c()
    except KeyboardInterrupt:
        time.sleep(float(sys.argv[2]))

def busy_pool():
    ThreadPoolExecutor().submit(time.sleep, 600)
    ctrl_c()

def saving():
    with interrupts.keeping_work():
        swallowed()

with interrupts.promptly(), written_whole("out") as draft:
    draft.write_text("result")
    globals()[sys.argv[1]]()
"""


@pytest.mark.parametrize(
    ("case", "seconds", "status", "left"),
    [("busy_pool", 0, 130, []), ("swallowed", 600, 130, []), ("saving", 2, 0, ["out"])],
)
def test_the_process_ends_and_leaves_whole_output_or_none(case, seconds, status, left, tmp_path):
    command = [sys.executable, "-c", SCRIPT, case, str(seconds)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.strip()) == (status, "interrupted" * bool(status))
    assert [path.name for path in tmp_path.iterdir()] == left
