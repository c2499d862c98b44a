"""Turning whatever names an allocator into `problem -> power`."""

from typing import Any, TypeAlias

from rrmzoo.presets import registry
from rrmzoo.presets.loading import is_model_file, load, problem_of
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.registry import SOLVERS, Allocator, require

Method: TypeAlias = Any
"""A solver's or preset's name, the path of a `.keras` file, a model, or any `problem -> power`."""

BASELINES = ("equal_power", "random_power", "strongest_links")


def check_name(name: str) -> None:
    """Raise unless `name` is a solver, a preset or a `.keras` file."""
    if name not in SOLVERS and not is_model_file(name):
        try:
            registry.get(name)
        except InputError as error:
            raise InputError(f"{name} is not a solver or a .keras file, and {error}") from None


def allocator(method: Method, problem: Problem | None = None) -> Allocator:
    """Return a method's allocator, having checked that it takes `problem` if one is given."""
    if not callable(method) and not hasattr(method, "allocate"):
        check_name(str(method))
        if method in SOLVERS:
            if problem is not None:
                require(method, problem, SOLVERS[method].problems)
            return SOLVERS[method]
        method = load(method)
    if problem is not None and hasattr(method, "check"):
        method.check(problem)
    return method.allocate if hasattr(method, "allocate") else method


def name_of(method: Method) -> str:
    """Return what to call a method in a table."""
    if callable(method) or hasattr(method, "allocate"):
        owner = getattr(method, "__self__", method)
        return getattr(owner, "name", None) or getattr(method, "__name__", type(method).__name__)
    return str(method)


def implied_problem(name: str) -> type[Problem] | None:
    """Return the one kind of problem that a named method serves, if it serves only one."""
    check_name(name)
    if name in SOLVERS:
        kinds = SOLVERS[name].problems
        return kinds[0] if len(kinds) == 1 else None
    return problem_of(name)


def default_methods(problem: Problem) -> list[str]:
    """Return the baselines, the solvers that end within seconds, and the presets that fit."""
    solvers = [
        name
        for name, solver in SOLVERS.items()
        if isinstance(problem, solver.problems) and solver.quick(problem)
    ]
    solvers.sort(key=lambda name: (name not in BASELINES, name == "solve"))
    presets = [preset.name for preset in registry.fitting(problem) if preset.pursues(problem)]
    return solvers + presets
