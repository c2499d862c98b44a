"""Running tasks on Dask, a few at a time."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from rrmzoo.labelling import remote
from solvers.errors import InputError, SolverError

try:
    import cloudpickle
    import dask
    import distributed
    from dask.system import CPU_COUNT
    from distributed.comm import CommClosedError
except ImportError as error:
    raise InputError("labelling runs on Dask; install it with the extra rrmzoo[dask].") from error

Key = TypeVar("Key")

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
_TASKS_A_THREAD = 3
_LOCAL_SETTINGS = {
    "distributed.nanny.pre-spawn-environ.NUMBA_NUM_THREADS": 1,
    # Dask's profiler and monitors would take their time from the workers' cores.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    # A terminal's Ctrl-C reaches the workers too, and each would print a traceback.
    "distributed.worker.preload": ["import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"],
}
_QUIET_TRACKER = "ignore::UserWarning:multiprocessing.resource_tracker"
"""After a forced exit, that process removes the workers' locks, and need not say so."""


def _restore_environment(saved: dict[str, str]) -> None:
    for name in os.environ.keys() - saved.keys():
        del os.environ[name]
    os.environ.update(saved)


def _local_cluster(stack: ExitStack, workers: int) -> Any:
    """Start single-threaded worker processes. Every port is a free one on loopback."""
    stack.callback(_restore_environment, dict(os.environ))  # Dask sets the workers' variables here
    os.environ.setdefault("PYTHONWARNINGS", _QUIET_TRACKER)
    stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
    cluster = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )
    return stack.enter_context(cluster)


@contextmanager
def connected(scheduler: str | None, workers: int | None, tasks: int) -> Iterator[Any]:
    """Yield a client of `scheduler`, or of local workers that end with the block."""
    with ExitStack() as stack:
        client_log = logging.getLogger("distributed.client")  # repeats what our errors say
        stack.callback(client_log.setLevel, client_log.level)
        client_log.setLevel(logging.CRITICAL)
        address = scheduler or _local_cluster(stack, min(workers or CPU_COUNT, tasks))
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {scheduler}; start one with `dask scheduler`, "
                "and give the address that it prints."
            ) from error
        yield stack.enter_context(client)


def threads(client: Any) -> int:
    """Return how many tasks the cluster can run at once just now."""
    return sum(client.nthreads().values())


def results(
    client: Any, function: Callable[..., Any], tasks: Iterator[tuple[Key, tuple]]
) -> Iterator[tuple[Key, Any]]:
    """Yield each task's key and result as it ends. Only a few are drawn from `tasks` ahead.

    Dask runs a lost worker's tasks again on the others.
    """
    running = distributed.as_completed(loop=client.loop)
    keys: dict[Any, Key] = {}
    release, run = remote.portable_functions()
    wanted = release()
    try:
        while True:
            window = _TASKS_A_THREAD * max(1, threads(client))
            while len(keys) < window and (task := next(tasks, None)):
                future = client.submit(
                    run, wanted, cloudpickle.dumps((function, task[1])), pure=False
                )
                keys[future] = task[0]
                running.add(future)
            if not keys:
                return
            for future in running.next_batch():
                yield keys.pop(future), remote.result_of(future.result(), wanted)
    except (distributed.KilledWorker, CommClosedError, distributed.CancelledError) as error:
        raise SolverError(
            f"the cluster was lost ({type(error).__name__}). Finished shards are kept; "
            "run the same command again to resume."
        ) from error
