"""The allocators by name, with the problems that each one serves."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar, cast

from solvers.arrays import FloatArray
from solvers.errors import WrongProblemError
from solvers.problems import Problem

Allocator: TypeAlias = Callable[[Any], FloatArray]
"""Any `problem -> power`."""
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Solver:
    """A baseline or solver.

    Attributes:
        quick: Whether it ends within seconds on a problem, and so joins a default comparison.
    """

    function: Callable[..., Any]
    problems: tuple[type[Problem], ...]
    quick: Callable[[Any], bool]

    def __call__(self, problem: Problem) -> FloatArray:
        """Return the powers alone, also from a solver that returns a bound with them."""
        result = self.function(problem)
        return getattr(result, "power", result)


SOLVERS: dict[str, Solver] = {}


def require(name: str, problem: object, kinds: tuple[type[Problem], ...]) -> None:
    """Raise unless the allocator `name`, which serves `kinds`, can take `problem`."""
    if not isinstance(problem, kinds):
        served = ", ".join(kind.__name__ for kind in kinds)
        raise WrongProblemError(f"{name} takes {served} problems, not {type(problem).__name__}.")


def serves(
    *problems: type[Problem], quick: Callable[[Any], bool] = lambda problem: True
) -> Callable[[Function], Function]:
    """Register a function under its name, and make it refuse other kinds of problem."""

    def register(function: Function) -> Function:
        @functools.wraps(function)
        def checked(problem: Problem, *args: Any, **options: Any) -> Any:
            require(function.__name__, problem, problems)
            return function(problem, *args, **options)

        SOLVERS[function.__name__] = Solver(checked, problems, quick)
        return cast(Function, checked)

    return register
