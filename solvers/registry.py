"""The solvers by name, and how an allocator refuses what it does not serve."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, cast

from numpy.typing import NDArray

from solvers.errors import InputError, WrongProblemError
from solvers.problems.problem import Problem
from solvers.scope import EVERYTHING, Scope
from solvers.support.options import checked_choice

Allocator: TypeAlias = Callable[[Any], NDArray]
"""Any `problem -> allocation`."""
Method: TypeAlias = Any
"""A solver's name, a model or any allocator; in `rrmzoo`, also a preset's or a file's name."""
Function = TypeVar("Function", bound=Callable[..., Any])

_QUICK_SECONDS = 10


@dataclass(frozen=True)
class Case:
    """The function behind a solver on some problems.

    Attributes:
        seconds: Roughly what one sample takes; None if it is never slow.
    """

    scope: Scope
    function: Callable[..., Any]
    seconds: Callable[[Any], float] | None


@dataclass
class Solver:
    """A baseline or solver, as `problem -> allocation`.

    Attributes:
        function: The public function, which may return a bound beside the allocation.
        baseline: Whether it is a rule of thumb for others to beat.
        batch_dependent: Whether a sample's answer depends on the others in its batch.
        implied: The class for which it is known, if that is only one: what a bare array then is.
    """

    name: str
    function: Callable[..., Any] = None  # type: ignore[assignment]
    cases: list[Case] = field(default_factory=list)
    baseline: bool = False
    batch_dependent: bool = False
    implied: type[Problem] | None = None

    def __call__(self, problem: Problem, **options: Any) -> NDArray:
        result = self.function(problem, **options)
        return getattr(result, "power", result)

    @property
    def problems(self) -> tuple[type[Problem], ...]:
        """The classes that it serves, in the order of their declaration."""
        return tuple(dict.fromkeys(case.scope.problem for case in self.cases))

    def _serving(self, problem: object) -> list[Case]:
        if self.baseline and self.cases[0].scope is EVERYTHING and isinstance(problem, Problem):
            return self.cases
        return [case for case in self.cases if problem in case.scope]

    def serves(self, problem: Problem) -> bool:
        """Return whether it has a case for this problem."""
        return bool(self._serving(problem))

    def case(self, problem: object) -> Case:
        """Return the narrowest case that serves a problem, or refuse the problem."""
        if not (serving := self._serving(problem)):
            raise refusal(self.name, problem, [case.scope for case in self.cases])
        return min(serving, key=lambda case: case.scope.breadth)

    def check(self, problem: Problem) -> None:
        """Raise unless it serves this problem."""
        self.case(problem)

    def quick(self, problem: Problem) -> bool:
        """Return whether it ends within seconds, and so joins a default comparison."""
        seconds = self.case(problem).seconds
        return seconds is None or len(problem) * seconds(problem) < _QUICK_SECONDS


SOLVERS: dict[str, Solver] = {}
PRETRAINED: dict[str, Scope] = {}
"""What the presets serve, once `rrmzoo` has listed them here, so that a refusal can name them."""


def _advice(problem: Problem) -> str:
    if not SOLVERS["solve"].serves(problem):
        return ""
    presets = [name for name, scope in PRETRAINED.items() if problem in scope]
    return "; use solve" + (
        f", or one of the presets that fit: {', '.join(presets)}" * bool(presets)
    )


def refusal(name: str, problem: Any, scopes: Collection[Scope], advice: str = "") -> Exception:
    """Return the error with which an allocator turns down a problem outside its scopes."""
    kind, fitting = type(problem).__name__, [scope for scope in scopes if scope.takes(problem)]
    if fitting:
        closest = max(
            fitting,
            key=lambda s: (problem in Scope(s.kind_of(problem), s.objectives, None), s.breadth),
        )
        return WrongProblemError(f"{name} {closest.mismatch(problem)}{_advice(problem)}{advice}.")
    if any(isinstance(problem, scope.kind_of(problem)) for scope in scopes):
        way_out = _advice(problem) or "; put its physics, objective and limits in its FORM"
        return WrongProblemError(f"{name} would ignore what {kind} changes in its parent{way_out}.")
    served = ", ".join(
        dict.fromkeys(kind.__name__ for s in scopes for kind in (s.problem, *s.also))
    )
    way_out = _advice(problem) if isinstance(problem, Problem) else ""
    return WrongProblemError(f"{name} takes {served} problems, not {kind}{way_out}.")


def require(name: str, problem: object, scope: Scope) -> None:
    """Raise unless `problem` lies in the scope of the allocator `name`."""
    if problem not in scope:
        raise refusal(name, problem, [scope])


def as_allocator(method: Method, problem: Problem | None = None) -> Allocator:
    """Return a method's allocator, having checked that it serves `problem` if one is given."""
    if isinstance(method, str):
        method = SOLVERS[checked_choice("solver", method, SOLVERS)]
    elif inspect.isfunction(method):
        method = next((s for s in SOLVERS.values() if s.function is method), method)
    allocate = getattr(method, "allocate", method)
    if not callable(allocate) or hasattr(allocate, "layers") or isinstance(method, type):
        way_out = "; see rrmzoo.wrap" * hasattr(method, "layers")
        raise InputError(
            "a method is a name, an rrmzoo model or a function from a problem to its allocation, "
            f"not a {type(method).__name__}{way_out}."
        )
    if problem is not None and hasattr(method, "check"):
        method.check(problem)
    return allocate


def serves(
    *scopes: Scope | type[Problem],
    name: str | None = None,
    seconds: Callable[[Any], float] | None = None,
    baseline: bool = False,
    batch_dependent: bool = False,
) -> Callable[[Function], Function]:
    """Declare what a solver serves and costs, register it, and make it refuse the rest.

    Args:
        scopes: A bare class stands for its weighted sum rate, with no further keyword.
        name: Makes the function one more case of this solver, whose arguments it takes.
    """

    def register(function: Function) -> Function:
        known = name or function.__name__
        solver = SOLVERS.setdefault(known, Solver(known))
        cases = [Case(s if isinstance(s, Scope) else Scope(s), function, seconds) for s in scopes]
        if name is not None:
            solver.cases += cases
            return function

        @functools.wraps(function)
        def dispatch(problem: Problem, *args: Any, **options: Any) -> Any:
            return solver.case(problem).function(problem, *args, **options)

        solver.function, solver.cases = dispatch, cases + solver.cases
        solver.baseline, solver.batch_dependent = baseline, batch_dependent
        kinds = {case.scope.problem for case in cases}
        solver.implied = kinds.pop() if len(kinds) == 1 and Problem not in kinds else None
        return cast(Function, dispatch)

    return register
