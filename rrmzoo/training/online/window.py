"""A bounded memory of the samples that recent calls brought."""

import math
import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.problems import Problem

MAX_WINDOW_VALUES = 2**23
"""The most numbers that a window holds, 64 MiB, unless they make fewer than `FEWEST_LARGE`."""
FEWEST_LARGE = 16
"""The fewest samples to train on and to judge by, however large they are."""

Layout: TypeAlias = tuple[type[Problem], str, tuple[tuple[str, tuple[int, ...]], ...]]
"""A problem's class, its objective's `key`, and each array's name and shape in one sample."""


@dataclass(frozen=True)
class Stretch:
    """The samples of one size in a window, oldest first.

    Attributes:
        serials: Each sample's place among all that the window has been given.
    """

    layout: Layout
    problem: Problem
    serials: NDArray[np.int64]

    @property
    def values(self) -> int:
        """How many numbers it takes in the window."""
        return len(self.problem) * sum(math.prod(shape) for _, shape in self.layout[2])


class Window:
    """The latest `samples` samples of calls of any size. Safe to use from several threads."""

    def __init__(self, samples: int) -> None:
        self.samples = samples
        self.added = 0
        """How many samples it has ever kept."""
        self._lock = threading.Lock()
        # Plain tuples of arrays drop out of garbage collection, whose full passes stall callers.
        self._calls: deque[tuple[Layout, FloatArray]] = deque()
        self._held = self._values = 0
        self._settings: dict[str, dict[str, Any]] = {}
        """By an objective's key, the latest keywords that are no arrays: a user's function."""

    def __len__(self) -> int:
        return self._held

    def add(self, problem: Problem) -> None:
        """Keep a call's samples in place of the oldest."""
        room = min(
            self.samples, max(FEWEST_LARGE, MAX_WINDOW_VALUES // math.prod(problem.shape[1:]))
        )
        layout, rows = self._flattened(problem if len(problem) <= room else problem[-room:])
        with self._lock:
            if self._calls and self._calls[-1][0] == layout:
                layout = self._calls[-1][0]  # one copy serves them all
            self._calls.append((layout, rows))
            self.added += len(rows)
            self._held += len(rows)
            self._values += rows.size
            while (count := self._surplus()) > 0:
                self._drop_oldest(count)

    def _surplus(self) -> int:
        """Return how many samples of the oldest call must go."""
        oldest = self._calls[0][1]
        over = math.ceil((self._values - MAX_WINDOW_VALUES) / oldest.shape[1])
        return min(
            len(oldest), max(self._held - self.samples, min(over, self._held - FEWEST_LARGE))
        )

    def _drop_oldest(self, count: int) -> None:
        layout, rows = self._calls.popleft()
        if count < len(rows):
            self._calls.appendleft((layout, rows[count:]))
        self._held -= count
        self._values -= count * rows.shape[1]

    def _flattened(self, problem: Problem) -> tuple[Layout, FloatArray]:
        """Return a copy with one row a sample, which keeps no larger array alive."""
        fields, key = problem.fields(), problem.objective.key
        arrays = {name: f for name, f in fields.items() if isinstance(f, np.ndarray)}
        self._settings[key] = {name: f for name, f in fields.items() if name not in arrays}
        shapes = tuple((name, array.shape[1:]) for name, array in arrays.items())
        rows = [array.reshape(len(problem), -1) for array in arrays.values()]
        return (type(problem), key, shapes), np.concatenate(rows, axis=1)

    def _rebuilt(self, layout: Layout, parts: list[FloatArray]) -> Problem:
        (kind, key, shapes), rows, fields = layout, np.concatenate(parts), {}
        for name, shape in shapes:
            field, rows = np.split(rows, [math.prod(shape)], axis=1)
            fields[name] = field.reshape(-1, *shape)
        return kind.from_fields(fields | self._settings[key])

    def continued(self, problem: Problem, lookback: int) -> Problem:
        """Return `problem` after up to `lookback` of the latest samples that are like it."""
        layout, rows = self._flattened(problem)
        parts = [rows]
        with self._lock:
            for earlier_layout, earlier in reversed(self._calls):
                if earlier_layout != layout or lookback <= 0:
                    break
                parts.append(earlier[-lookback:])
                lookback -= len(earlier)
        return self._rebuilt(layout, parts[::-1])

    def stretches(self) -> list[Stretch]:
        """Return what it holds, by size; the size of the latest call comes last."""
        with self._lock:
            calls, serials = list(self._calls), np.arange(self.added - self._held, self.added)
        members: dict[Layout, list[int]] = defaultdict(list)
        for number, (layout, _) in enumerate(calls):
            members[layout].append(number)
        call_of = np.arange(len(calls)).repeat([len(rows) for _, rows in calls])
        return [
            Stretch(
                layout,
                self._rebuilt(layout, [calls[number][1] for number in numbers]),
                serials[np.isin(call_of, numbers)],
            )
            for layout, numbers in sorted(members.items(), key=lambda member: member[1][-1])
        ]
