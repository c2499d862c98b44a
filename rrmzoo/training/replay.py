"""The replay memory of deep Q-learning: paper 1's knowledge base."""

import numpy as np
from numpy.typing import NDArray


class Replay:
    """The latest `capacity` rows of several arrays that line up, as float32."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._columns: list[NDArray[np.float32]] = []
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, self.capacity)

    def add(self, *arrays: NDArray) -> None:
        """Remember these rows in place of the oldest."""
        if not self._columns:
            self._columns = [np.empty((self.capacity, *a.shape[1:]), np.float32) for a in arrays]
        rows = (self._added + np.arange(len(arrays[0]))) % self.capacity
        for column, array in zip(self._columns, arrays, strict=True):
            column[rows] = array
        self._added += len(rows)

    def sample(self, rng: np.random.Generator, count: int) -> list[NDArray[np.float32]]:
        """Return `count` rows of each array, drawn with replacement."""
        rows = rng.integers(len(self), size=count)
        return [column[rows] for column in self._columns]
