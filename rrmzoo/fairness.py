"""Proportional fairness over time, from any allocator that maximises a weighted sum rate."""

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels.stale import check_aligned
from rrmzoo.evaluation.long_run import FairnessTable, LongRun
from rrmzoo.evaluation.methods import Given, Methods, allocator, loaded, name_of, named
from solvers import InputError, Problem
from solvers.arrays import TINY, FloatArray
from solvers.errors import WrongProblemError
from solvers.problems import PROBLEMS
from solvers.problems.form import Form
from solvers.registry import Method
from solvers.support.options import checked_count
from solvers.support.progress import Progress

_LOWEST_AVERAGE = 1e-3
"""Relative to the mean over users, so that one starved user does not silence all the others."""


def _slots(name: str, problem: Problem, actual: Problem | None) -> tuple[Problem, Problem]:
    """Return what is seen and what scores it, with a sample axis, if they can be made fair."""
    if not (isinstance(problem, Problem) and "weights" in problem.FIELDS):
        kinds = ", ".join(kind.__name__ for kind in PROBLEMS.values() if "weights" in kind.FIELDS)
        raise WrongProblemError(
            f"{name} takes problems that have weights ({kinds}), not {type(problem).__name__}."
        )
    if problem.objective != "rate":
        raise WrongProblemError(
            f'{name} sets the weights of the objective "rate", not of {problem.objective!r}; '
            'give the problem objective="rate".'
        )
    seen = problem[:]
    actual = seen if actual is None or actual is problem else actual[:]
    check_aligned(seen, actual)
    return seen, actual


def _priorities(form: Form) -> FloatArray:
    """Return the problem's own weights (S, users), and zero where a user can get no rate."""
    return form.weights * form.reachable


class ProportionalFair:
    """An allocator that weights each user by one over its recent rate: it maximises Σ log rate.

    In slot t the weights are w = priority/T, and then T ← T + (R − T)/min(t, memory), for the
    rates R of the slot (Viswanath, Tse and Laroia, 2002). A problem's own weights are the
    priorities. Samples are slots in time order, for the same users, and a call goes on from the
    one before. It is meant for one thread.

    Args:
        method: Any allocator that takes weights.
        memory: The time constant of the average, in slots. A long one waits for each user's good
            channels, and a short one keeps the gaps in service short.

    Attributes:
        average: T, each user's recent rate in bit/s/Hz; None before the first slot.
    """

    def __init__(self, method: Method = "solve", memory: int = 100) -> None:
        self.name = f"fair {name_of(method)}"
        self.memory = checked_count("memory", memory)
        self.average: FloatArray | None = None
        self._allocate = allocator(method)
        self._served = 0
        if isinstance(self._allocate, Given):
            raise InputError("ProportionalFair takes an allocator, not a finished allocation.")

    def _serve(
        self, slot: Problem, actual: Problem | None, average: FloatArray | None
    ) -> tuple[NDArray, FloatArray]:
        """Return one slot's allocation, and the rates that it gives."""
        form = slot.form()
        weights = _priorities(form)[0]
        if average is not None:
            weights = weights / np.maximum(average, _LOWEST_AVERAGE * average.mean() + TINY)
        weighted = slot.replace(weights=weights / (weights.max() or 1.0))
        power = slot.checked_power(self._allocate(weighted))
        if actual is None and slot.physical(power).all():  # spares a second form of the gains
            return power[0], form.rates(slot.to_fractions(power))[0]
        return power[0], (actual or slot).rates(power)

    def allocate(self, problem: Problem, actual: Problem | None = None) -> NDArray:
        """Return each slot's allocation, from weights that the slots before it have set.

        A call that fails leaves `average` as it was.

        Args:
            actual: The channels on which each allocation is used, if `problem` is out of date.
                They give the rates that enter the average.
        """
        seen, actual = _slots(self.name, problem, actual)
        power, average = np.empty(seen.power_shape, seen.dtype), self.average
        if average is not None and len(average) != seen.power_shape[1]:
            raise InputError(
                f"{self.name} has served {len(average)} {_noun(seen)}s, not "
                f"{seen.power_shape[1]}; make a new ProportionalFair for others."
            )
        with Progress(len(seen)) as progress:
            for index in range(len(seen)):
                later = None if actual is seen else actual[index]
                power[index], rates = self._serve(seen[index], later, average)
                past = 0.0 if average is None else average
                average = past + (rates - past) / min(self._served + index + 1, self.memory)
                progress.advance(1)
        self.average, self._served = average, self._served + len(seen)
        return problem.as_given(power)


def _noun(problem: Problem) -> str:
    return "user" if "user" in problem.AXES else "link"


def compare_fairness(
    problem: Problem,
    methods: Methods = ("solve",),
    memory: int = 100,
    *,
    actual: Problem | None = None,
) -> FairnessTable:
    """Return each method's long-run rates as it is, and inside `ProportionalFair`.

    Args:
        problem: Slots in time order, for the same users.
        methods: As in `rrmzoo.compare`. A finished allocation is scored only as it is.
        actual: The channels that score what each method chose on seeing `problem`.
    """
    problem, actual = _slots("compare_fairness", problem, actual)
    checked_count("memory", memory)
    counted = np.any(
        [_priorities(actual[rows].form()).any(axis=0) for rows in actual.pieces()], axis=0
    )
    cells = len(np.unique(problem.fields().get("serving", 0)))
    weighted = problem[:1].replace(weights=np.arange(len(counted)) + 2)
    listed = {name: loaded(method) for name, method in named(methods).items()}
    allocators = {name: allocator(method, problem) for name, method in listed.items()}
    for name, method in listed.items():  # refuse before any work
        if not isinstance(allocators[name], Given):
            allocator(method, weighted)

    table = FairnessTable()
    table.noun = _noun(problem)
    for name, allocate in allocators.items():
        powers = {name: allocate(problem)}
        if not isinstance(allocate, Given):
            powers[f"fair {name}"] = ProportionalFair(allocate, memory).allocate(problem, actual)
        for title, power in powers.items():
            table[title] = LongRun(actual.rates(power).mean(axis=0), counted, cells, power)
    return table
