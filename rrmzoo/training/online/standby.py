"""Replacing a model's weights while other threads use it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rrmzoo.models.allocation_model import AllocationModel


class Standby:
    """Two traced copies of a model: one serves, and the other takes the next weights.

    A caller keeps one copy for its whole call, so it never sees a mix of two sets of weights.
    """

    def __init__(self, model: AllocationModel) -> None:
        self._copies = (model.clone(), model.clone())
        for copy in self._copies:
            copy.runner.powers(copy.example())
        self._serving = 0
        self._users = [0, 0]
        self._changed = threading.Condition()

    @contextmanager
    def serving(self) -> Iterator[AllocationModel]:
        """Yield the serving copy, whose weights stay as they are until the block ends."""
        with self._changed:
            index = self._serving
            self._users[index] += 1
        try:
            yield self._copies[index]
        finally:
            with self._changed:
                self._users[index] -= 1
                self._changed.notify()

    def swap(self, source: AllocationModel) -> None:
        """Serve the weights of `source` from now on. Only one thread may call this."""
        spare = 1 - self._serving
        with self._changed:
            self._changed.wait_for(lambda: not self._users[spare])
        self._copies[spare].set_weights(source.get_weights())
        with self._changed:
            self._serving = spare
