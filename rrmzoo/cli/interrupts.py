"""Ending a command within seconds of Ctrl-C.

Python raises `KeyboardInterrupt` only between the main thread's own steps, a library may swallow
it, and at exit Python waits for every pool thread. So a thread of ours keeps the time.
"""

import math
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

STATUS = 130
_GRACE_SECONDS = 1.5
"""How long a command has to unwind by itself."""
_LITTLE_WORK_SECONDS = 20.0
"""Work that is shorter than this is given up rather than waited for."""

_raised = threading.Event()
_ending = threading.Lock()
_keeping_since = math.inf


@contextmanager
def keeping_work() -> Iterator[None]:
    """Let a block that answers Ctrl-C by saving its work do so. A second Ctrl-C still ends it."""
    global _keeping_since
    _keeping_since = time.monotonic()
    try:
        yield
    except BaseException:
        _keeping_since = math.inf
        raise


def _end(stderr: int) -> NoReturn:
    """Remove unfinished output and local workers, and exit without waiting for any thread."""
    with _ending:
        atomic = sys.modules.get("solvers.support.atomic")  # an import could block here
        for folder in list(getattr(atomic, "STAGING", ())):
            shutil.rmtree(folder, ignore_errors=True)
        for worker in multiprocessing.active_children():
            worker.kill()
        with suppress(OSError, RuntimeError):
            os.write(stderr, b"\ninterrupted\n")
            sys.stdout.flush()
        os._exit(STATUS)


def _keep_time(signals: socket.socket, stderr: int) -> None:
    def wait_for_ctrl_c() -> None:
        while signals.recv(1)[0] != signal.SIGINT:
            pass

    wait_for_ctrl_c()
    time.sleep(_GRACE_SECONDS)
    worked = time.monotonic() - _keeping_since
    if worked > (_GRACE_SECONDS if _raised.is_set() else _LITTLE_WORK_SECONDS):
        wait_for_ctrl_c()
    _end(stderr)


def _interrupt(*_: Any) -> None:
    _raised.set()
    raise KeyboardInterrupt


@contextmanager
def promptly() -> Iterator[None]:
    """End the process soon after a Ctrl-C in the block, whatever its threads are doing."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # as under nohup
        yield
        return
    signals, alarm = socket.socketpair()
    alarm.setblocking(False)
    stderr = os.dup(sys.stderr.fileno())
    signal.set_wakeup_fd(alarm.detach())  # written at once, even while native code runs
    signal.signal(signal.SIGINT, _interrupt)
    threading.Thread(target=_keep_time, args=(signals, stderr), daemon=True).start()
    try:
        yield
    except BaseException:
        if _raised.is_set():  # an interrupted import can raise anything
            _end(stderr)
        raise


def interrupted() -> bool:
    """Return whether `promptly` has seen a Ctrl-C."""
    return _raised.is_set()
