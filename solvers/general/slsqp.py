"""SciPy's SLSQP: the general-purpose yardstick, and `solve` for a user's own class of problem."""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import TINY, FloatArray
from solvers.errors import InputError, SolverError
from solvers.general.baselines import even_fractions
from solvers.general.choosing import best_of
from solvers.general.gradients import Smooth, smooth
from solvers.problems import D2D, Interference, MultiCell, Problem
from solvers.problems.limits import TOLERANCE
from solvers.registry import SOLVERS, serves
from solvers.scope import EVERYTHING, Scope
from solvers.support.options import checked_count
from solvers.support.progress import Progress

Function: TypeAlias = tuple[Callable[[FloatArray], Any], Callable[[FloatArray], FloatArray]]
"""A function and its derivative."""

MAX_POWERS = 4096
"""The most powers in a sample: SLSQP's memory grows with their square, its time with their cube."""
MAX_ITERATIONS = 5000
_ATTEMPTS = 6
_ACCURACY = 1e-9
_SOLVE_STARTS = 12


def _minimise(cost: Function, slack: Function, start: FloatArray, box: FloatArray) -> FloatArray:
    """Minimise `cost` between the two rows of `box`, with `slack` ≥ 0.

    A run that breaks down resumes just inside the budgets, with a fresh Hessian. The first
    Hessian is the identity, so a smaller cost then also makes for shorter steps.
    """
    from scipy.optimize import Bounds, minimize

    point = start
    for attempt in range(_ATTEMPTS):
        result = minimize(
            lambda y, factor: factor * cost[0](y),
            point,
            args=(4.0**-attempt,),
            jac=lambda y, factor: factor * cost[1](y),
            method="SLSQP",
            bounds=Bounds(*box),
            constraints={"type": "ineq", "fun": slack[0], "jac": slack[1]},
            options={"maxiter": MAX_ITERATIONS, "ftol": _ACCURACY},
        )
        point = np.clip(result.x, *box)
        if result.success:
            return point
        point = point * (1.0 - 1e-3)
    raise SolverError(result.message.lower())


def _raise_lowest(
    slack: Function, raised: NDArray, start: FloatArray, box: FloatArray, enough: float
) -> FloatArray:
    """Maximise the lowest of the slacks marked `raised`, as one more variable, up to `enough`."""
    last = np.append(np.zeros_like(start), 10.0)
    above: Function = (
        lambda y: slack[0](y[:-1]) - raised * y[-1],
        lambda y: np.column_stack([slack[1](y[:-1]), -1.0 * raised]),
    )
    start, box = np.append(start, slack[0](start)[raised].min()), np.c_[box, [-np.inf, enough]]
    return _minimise((lambda y: -last @ y, lambda y: -last), above, start, box)[:-1]


class _Descent:
    """SLSQP on one sample, in y = asinh(reach·x): logarithmic where a power is heard, 0 at 0."""

    def __init__(self, sample: Smooth) -> None:
        self.sample, self.form, self.users = sample, sample.form, sample.users
        upper = np.arcsinh(sample.reach * sample.ceiling)
        self.box = np.stack([-upper if self.form.COMPLEX else 0.0 * upper, upper])
        self.terms = self._cached(lambda y: sample.terms(self.fraction(y)))
        self.jacobian = self._cached(
            lambda y: sample.jacobian(self.fraction(y)) * (np.cosh(y) / sample.reach)
        )
        self.slack: Function = (
            lambda y: self.terms(y)[2 * self.users :],
            lambda y: self.jacobian(y)[2 * self.users :],
        )

    @staticmethod
    def _cached(function: Callable[[FloatArray], FloatArray]) -> Callable[[FloatArray], FloatArray]:
        """SciPy asks for the cost and for the slacks at each point, one after the other."""
        latest = functools.lru_cache(1)(lambda data: function(np.frombuffer(data)))
        return lambda y: latest(y.tobytes())

    def fraction(self, y: FloatArray) -> FloatArray:
        return np.sinh(y) / self.sample.reach

    def _ask(self, method: Callable[..., Any], y: FloatArray) -> Any:
        terms = self.terms(y)[np.newaxis]
        return method(self.form, terms[:, : self.users], terms[:, self.users : 2 * self.users])

    def _marginals(self, y: FloatArray) -> FloatArray:
        return np.hstack(self._ask(self.form.objective.marginals, y))[0]

    def _scale(self, y: FloatArray) -> float:
        """Return Σ |marginal·term|: the size of an objective of either sign."""
        return np.abs(self._marginals(y) * self.terms(y)[: 2 * self.users]).sum()

    def _short(self, y: FloatArray) -> bool:
        return self.slack[0](y)[self.sample.may_miss].min(initial=0.0) < -TOLERANCE

    def _climb(self, start: FloatArray, scale: float) -> FloatArray:
        objective, users = self.form.objective, self.users
        if objective == "max-min":  # SLSQP takes a minimum only as one slack for each of its terms
            weights = (self.form.weights * self.form.reachable)[0]
            rows = (np.eye(users) / (scale * weights + TINY))[weights > 0]
            slack: Function = (
                lambda y: np.append(rows @ self.terms(y)[:users], self.slack[0](y)),
                lambda y: np.vstack([rows @ self.jacobian(y)[:users], self.slack[1](y)]),
            )
            raised = np.arange(len(rows) + len(self.sample.may_miss)) < len(rows)
            return _raise_lowest(slack, raised, start, self.box, np.inf)
        # A curvature near 1 in each power is quickest, but limits on rates want shorter steps.
        size = 10.0 if self.sample.may_miss.any() else 4.0 * len(start)
        factor = -objective.sense * size / scale
        cost: Function = (
            lambda y: factor * self._ask(objective.value, y)[0],
            lambda y: factor * self._marginals(y) @ self.jacobian(y)[: 2 * users],
        )
        return _minimise(cost, self.slack, start, self.box)

    def from_start(self, start: FloatArray) -> FloatArray:
        """Return the fractions, shaped like `start`, of a local optimum or of a best effort."""
        y = np.clip(np.arcsinh(self.sample.reach * start.ravel()), *self.box)
        if self._short(y):
            y = _raise_lowest(self.slack, self.sample.may_miss, y, self.box, 0.0)
        if not self._short(y) and (scale := self._scale(y)) > 0.0:
            y = self._climb(y, scale)
            # SLSQP's accuracy is absolute, so go on as long as the value moves by a factor of ten.
            with contextlib.suppress(SolverError):  # as from a point that is optimal already
                for _ in range(_ATTEMPTS):
                    before, scale = scale, self._scale(y)
                    if 0.1 < scale / before < 10.0 or scale == 0.0:
                        break
                    y = self._climb(y, scale)
        return self.fraction(y).reshape(start.shape)


def _best_of_starts(sample: Problem, starts: int) -> FloatArray:
    """Return the best fractions from equal power and from random starts, 0 to 30 dB below it."""
    form, descent, rng = sample.form(), _Descent(smooth(sample)), np.random.default_rng(0)
    even, found = form.project(1e12 * form.even(), smooth=True), []
    for number in range(starts):
        noise = rng.normal(size=even.shape) if form.COMPLEX else 1e-3 ** rng.random(even.shape)
        start = form.project(noise, smooth=True) if number else even
        with contextlib.suppress(SolverError) if starts > 1 else contextlib.nullcontext():
            found.append(form.project(descent.from_start(start)))
    return best_of(form, [*found, even_fractions(form)])


def _seconds(problem: Problem) -> float:
    powers = math.prod(problem.power_shape[1:])
    return 0.01 + 5e-4 * powers + 1e-7 * powers**3


class _OwnClasses(Scope):
    """The problems for which `solve` has nothing better: a user's own classes."""

    def mismatch(self, problem: Problem) -> str | None:
        better = SOLVERS["solve"].serves(problem) and (
            SOLVERS["solve"].case(problem).scope is not EVERYTHING
        )
        return f"leaves {type(problem).__name__} to solvers of its own" if better else None


@serves(
    *(Scope(kind, None, None) for kind in (MultiCell, Interference, D2D)),
    _OwnClasses(Problem, None, None),  # type: ignore[type-abstract]
    seconds=_seconds,
)
def slsqp(problem: Problem, starts: int = 1) -> NDArray:
    """Return the local optimum that SLSQP reaches from equal power, one sample at a time.

    It first raises the worst rate to its minimum. Where that stops short, the answer is that best
    effort, within the budgets, and `feasible` says False. With `on_off` it rounds the optimum.

    Args:
        starts: With more than one, the others are random, and the best is kept.

    Raises:
        SolverError: If a sample does not converge from its only start.
    """
    starts, powers = checked_count("starts", starts), math.prod(problem.power_shape[1:])
    if powers > MAX_POWERS:
        advice = "; use solve" * (SOLVERS["solve"].case(problem).scope is not EVERYTHING)
        raise InputError(
            f"slsqp takes at most {MAX_POWERS:,} powers a sample, not {powers:,}{advice}."
        )
    found = []
    with Progress(len(problem)) as progress:
        for index in range(len(problem)):
            try:
                found.append(_best_of_starts(problem[index : index + 1], starts))
            except SolverError as error:
                raise SolverError(f"slsqp failed on sample {index}: {error}; use solve.") from None
            progress.advance(1)
    return problem.as_given(problem.to_watts(np.concatenate(found)))


@serves(EVERYTHING, name="solve", seconds=lambda problem: _SOLVE_STARTS * _seconds(problem))
def last_resort(problem: Problem, effort: float) -> NDArray:
    """Return the best of several SLSQP starts, which need nothing but the problem's form."""
    return slsqp(problem, max(2, round(effort * _SOLVE_STARTS)))
