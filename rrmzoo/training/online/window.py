"""A bounded memory of the samples that recent calls brought."""

import math
import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.problems import Problem

MAX_WINDOW_VALUES = 2**23
"""The most numbers that a window holds, however few samples they make: 64 MiB."""

Layout: TypeAlias = tuple[tuple[str, tuple[int, ...] | str], ...]
"""Each of a problem's fields, with its shape in one sample or, for a setting, its value."""


@dataclass(frozen=True)
class Stretch:
    """The samples of one size in a window, oldest first.

    Attributes:
        serials: Each sample's place among all that the window has been given.
    """

    layout: Layout
    problem: Problem
    serials: NDArray[np.int64]


def _flattened(problem: Problem) -> tuple[Layout, FloatArray]:
    """Return a copy with one row a sample, which keeps no larger array alive."""
    fields, count = problem.fields(), len(problem)
    layout = tuple((name, f if isinstance(f, str) else f.shape[1:]) for name, f in fields.items())
    rows = [field.reshape(count, -1) for field in fields.values() if not isinstance(field, str)]
    return layout, np.concatenate(rows, axis=1)


class Window:
    """The latest `samples` samples of calls of any size. Safe to use from several threads."""

    def __init__(self, kind: type[Problem], samples: int) -> None:
        self.kind, self.samples = kind, samples
        self.added = 0
        """How many samples it has ever kept."""
        self._lock = threading.Lock()
        # Plain tuples of arrays drop out of garbage collection, whose full passes stall callers.
        self._calls: deque[tuple[Layout, FloatArray]] = deque()
        self._held = self._values = 0

    def __len__(self) -> int:
        return self._held

    def add(self, problem: Problem) -> None:
        """Keep a call's samples in place of the oldest."""
        room = max(1, min(self.samples, MAX_WINDOW_VALUES // math.prod(problem.shape[1:])))
        layout, rows = _flattened(problem if len(problem) <= room else problem[-room:])
        with self._lock:
            if self._calls and self._calls[-1][0] == layout:
                layout = self._calls[-1][0]  # one copy serves them all
            self._calls.append((layout, rows))
            self.added += len(rows)
            self._held += len(rows)
            self._values += rows.size
            while self._held > self.samples or self._values > MAX_WINDOW_VALUES:
                self._drop_oldest()

    def _drop_oldest(self) -> None:
        layout, rows = self._calls.popleft()
        over = math.ceil((self._values - MAX_WINDOW_VALUES) / rows.shape[1])
        count = min(len(rows), max(self._held - self.samples, over))
        if count < len(rows):
            self._calls.appendleft((layout, rows[count:]))
        self._held -= count
        self._values -= count * rows.shape[1]

    def _rebuilt(self, layout: Layout, parts: list[FloatArray]) -> Problem:
        rows, fields = np.concatenate(parts), {}
        for name, shape in layout:
            if not isinstance(shape, str):
                field, rows = np.split(rows, [math.prod(shape)], axis=1)
                fields[name] = field.reshape(-1, *shape)
        settings = {name: value for name, value in layout if isinstance(value, str)}
        return self.kind(**fields, **settings)  # type: ignore[arg-type]

    def continued(self, problem: Problem, lookback: int) -> Problem:
        """Return `problem` after up to `lookback` of the latest samples that are like it."""
        layout, rows = _flattened(problem)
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
