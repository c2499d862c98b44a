"""Turning whatever names an allocator into `problem -> allocation`."""

import difflib
import itertools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rrmzoo.exporting import Exported, is_export
from rrmzoo.files import read_allocation
from rrmzoo.presets import registry
from rrmzoo.presets.loading import is_model_file, load, problem_of
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.registry import PRETRAINED, SOLVERS, Allocator, Method, as_allocator

Methods: TypeAlias = Iterable[Method] | Mapping[str, Method] | Method


@dataclass(frozen=True)
class Given:
    """An allocation that was made elsewhere."""

    power: NDArray

    def __call__(self, problem: Problem) -> NDArray:
        return problem.as_given(problem.checked_power(self.power))

    check = __call__


def _is_name(method: Method) -> bool:
    return isinstance(method, str | os.PathLike)


def _origin(name: Method) -> str:
    """Return what a name stands for: a "solver", a "model", an "export" or "allocations"."""
    if name in SOLVERS:
        return "solver"
    if name in registry.PRESETS or is_model_file(name):
        return "model"
    if is_export(name):
        return "export"
    if Path(name).suffix:
        return "allocations"
    close = difflib.get_close_matches(str(name), [*SOLVERS, *registry.PRESETS], n=1)
    hint = f"did you mean {close[0]}?" if close else "`rrmzoo list` shows them all."
    raise InputError(f"there is no solver and no preset named {name}, nor is it a file; {hint}")


def loaded(method: Method) -> Method:
    """Return the model or the export that a name stands for, and any other method as it is."""
    origin = _origin(method) if _is_name(method) else None
    return load(method) if origin == "model" else Exported(method) if origin == "export" else method


def allocator(method: Method, problem: Problem | None = None) -> Allocator:
    """Return a method's allocator, having checked that it serves `problem` if one is given."""
    method = loaded(method)
    if _is_name(method) and _origin(method) == "allocations":
        if problem is None:
            raise InputError(f"{method} holds fixed allocations, which only compare can score.")
        method = read_allocation(method, problem)
    if isinstance(method, list) or hasattr(method, "__array__"):
        method = Given(np.asarray(method))
    return as_allocator(method, problem)


def name_of(method: Method) -> str:
    """Return what to call a method in a table."""
    if _is_name(method):
        return str(method)
    name = getattr(getattr(method, "__self__", method), "name", None)
    if isinstance(name, str) and name:
        return name
    return getattr(method, "__name__", type(method).__name__ if callable(method) else "given")


def named(methods: Methods) -> dict[str, Method]:
    """Return one method or several by name. Names that clash are numbered."""
    if isinstance(methods, Mapping):
        return {str(name): method for name, method in methods.items()}
    alone = _is_name(methods) or hasattr(methods, "__array__") or not isinstance(methods, Iterable)
    by_name: dict[str, Method] = {}
    for method in [methods] if alone else methods:
        name = name_of(method)
        choices = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
        by_name[next(choice for choice in choices if choice not in by_name)] = method
    if not by_name:
        raise InputError("there is no method to compare; name one, or leave methods out.")
    return by_name


def implied_problem(name: str) -> type[Problem] | None:
    """Return the one kind of problem that a named method is known for, if there is only one."""
    origin = _origin(name)
    if origin == "solver":
        return SOLVERS[name].implied
    if origin == "export":
        return Exported(name).signature.kind
    return problem_of(name) if origin == "model" else None


def default_methods(problem: Problem) -> list[str]:
    """Return the baselines, the solvers that end within seconds, and the presets that fit."""
    solvers = [s for s in SOLVERS.values() if s.serves(problem) and s.quick(problem)]
    solvers.sort(key=lambda solver: (not solver.baseline, solver.name == "solve"))
    presets = [name for name, scope in PRETRAINED.items() if problem in scope]
    return [solver.name for solver in solvers] + presets
