"""A progress bar that appears on stderr once a job has taken a few seconds."""

import threading
import time
from typing import Any, ClassVar, Self

_QUIET_SECONDS = 2.0


class Progress:
    """Counts finished samples from any thread. Only a job of the main thread is shown."""

    always: ClassVar[bool] = False
    """Whether to show it also where stderr is no terminal, as the command line does."""

    def __init__(self, samples: int) -> None:
        self._samples, self._done, self._lock = samples, 0, threading.Lock()
        self._due = time.monotonic() + _QUIET_SECONDS
        self._shown = threading.current_thread() is threading.main_thread()
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._shown = False
            if self._bar is not None:
                self._bar.close()

    def advance(self, samples: int) -> None:
        """Count samples that have ended; with none, only bring the clock up to date."""
        with self._lock:
            self._done += samples
            if self._bar is not None:
                self._bar.update(samples)
            elif self._shown and time.monotonic() > self._due:
                from tqdm import tqdm

                self._bar = tqdm(
                    total=self._samples,
                    initial=self._done,
                    unit="sample",
                    leave=False,
                    miniters=0,
                    mininterval=1.0,
                    disable=False if self.always else None,
                )
