"""Turning whatever names an allocator into `problem -> power`."""

import os

from rrmzoo.presets import registry
from rrmzoo.presets.loading import is_model_file, load, problem_of
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.registry import PRETRAINED, SOLVERS, Allocator, Method, as_allocator


def check_name(name: str) -> None:
    """Raise unless `name` is a solver, a preset or a `.keras` file."""
    if name not in SOLVERS and not is_model_file(name):
        try:
            registry.get(name)
        except InputError as error:
            raise InputError(f"{name} is not a solver or a .keras file, and {error}") from None


def allocator(method: Method, problem: Problem | None = None) -> Allocator:
    """Return a method's allocator, having checked that it takes `problem` if one is given."""
    if isinstance(method, str | os.PathLike):
        check_name(str(method))
        method = method if method in SOLVERS else load(method)
    return as_allocator(method, problem)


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
        return SOLVERS[name].implied
    return problem_of(name)


def default_methods(problem: Problem) -> list[str]:
    """Return the baselines, the solvers that end within seconds, and the presets that fit."""
    solvers = [s for s in SOLVERS.values() if s.serves(problem) and s.quick(problem)]
    solvers.sort(key=lambda solver: (not solver.baseline, solver.name == "solve"))
    return [s.name for s in solvers] + [
        name for name, scope in PRETRAINED.items() if problem in scope
    ]
