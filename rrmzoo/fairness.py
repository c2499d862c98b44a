"""Proportional fairness over time, from any allocator that maximises a weighted sum rate."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rrmzoo.evaluation.methods import Method, allocator, name_of
from rrmzoo.evaluation.tables import text_table
from solvers import InputError, Interference
from solvers.arrays import TINY, FloatArray
from solvers.registry import Scope, require
from solvers.support.options import checked_count

_LOWEST_AVERAGE = 1e-3
"""Relative to the mean over links, so that one starved link does not silence all the others."""


class ProportionalFair:
    """An allocator that weights each link by one over its recent rate: it maximises Σ log rate.

    Samples are slots in time order, for the same links, and a call goes on from the one before.
    A problem's own weights multiply these as priorities. It is meant for one thread.

    Args:
        method: Any allocator that takes weights.
        memory: The time constant of the average, in slots. A long one waits for each link's good
            channels, and a short one keeps the gaps in service short.

    Attributes:
        average: Each link's recent rate in bit/s/Hz; None before the first slot.
    """

    def __init__(self, method: Method = "solve", memory: int = 100) -> None:
        self.name = f"fair {name_of(method)}"
        self.memory = checked_count("memory", memory)
        self.average: FloatArray | None = None
        self._allocate = allocator(method)
        self._slots = 0

    def _weights(self, slot: Interference) -> FloatArray:
        """Return weights with a largest of 1, and zero for a link that cannot get any rate."""
        form = slot.form()
        weights = form.weights[0] * (form.direct[0] > 0)
        if self.average is not None:
            weights /= np.maximum(self.average, _LOWEST_AVERAGE * self.average.mean() + TINY)
        return weights / max(weights.max(), TINY)

    def allocate(self, problem: Interference) -> FloatArray:
        """Return watts for each slot, from weights that the slots before it have set."""
        require(self.name, problem, Scope(Interference))
        if self.average is not None and len(self.average) != problem.shape[1]:
            raise InputError(
                f"{self.name} has served {len(self.average)} links, not {problem.shape[1]}; "
                "make a new ProportionalFair for other links."
            )
        power = np.empty(problem.power_shape)
        for index in range(len(problem)):
            slot = problem[index]
            power[index] = self._allocate(slot.replace(weights=self._weights(slot)))
            self._slots += 1
            past = 0.0 if self.average is None else self.average
            self.average = past + (slot.rates(power[index]) - past) / min(self._slots, self.memory)
        return problem.as_given(power)


@dataclass(frozen=True)
class LongRun:
    """Each link's mean rate in bit/s/Hz, shape (links,)."""

    rates: FloatArray

    @property
    def sum_rate(self) -> float:
        """Their sum."""
        return float(self.rates.sum())

    @property
    def rate_p5(self) -> float:
        """Their fifth percentile."""
        return float(np.percentile(self.rates, 5))

    @property
    def geometric_mean(self) -> float:
        """Their geometric mean, which proportional fairness maximises."""
        return float(np.prod(self.rates ** (1 / len(self.rates))))


class FairnessTable(dict[str, LongRun]):
    """Long-run rates by method, which print as a table with a row for each link."""

    def __repr__(self) -> str:
        columns = [
            [*run.rates, run.sum_rate, run.geometric_mean, run.rate_p5] for run in self.values()
        ]
        links = range(len(columns[0]) - 3) if columns else ()
        names = [*(f"link {link}" for link in links), "sum", "geometric mean", "5 % rate"]
        rows = [
            [name, *(f"{value:.3f}" for value in values)]
            for name, *values in zip(names, *columns, strict=True)
        ]
        return text_table(["bit/s/Hz", *self], rows)


def compare_fairness(
    problem: Interference, methods: Iterable[Method] = ("solve",), memory: int = 100
) -> FairnessTable:
    """Return each method's long-run rates as it is, and inside `ProportionalFair`.

    Args:
        problem: Slots in time order, for the same links.
    """
    require("compare_fairness", problem, Scope(Interference))
    problem, table = problem[:], FairnessTable()
    for method in [methods] if isinstance(methods, str) else methods:
        fair = ProportionalFair(method, memory)
        for name, allocate in (name_of(method), allocator(method)), (fair.name, fair.allocate):
            table[name] = LongRun(problem.rates(allocate(problem)).mean(axis=0))
    return table
