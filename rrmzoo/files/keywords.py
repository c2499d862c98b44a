"""A problem's kind and keywords, from the caller and from a saved problem."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any

from rrmzoo.files.arrangement import LINKS
from rrmzoo.files.quantities import flag, is_power, quantity
from solvers.errors import InputError
from solvers.problems import PROBLEMS, Problem
from solvers.support.options import checked_choice

_FROM_MATRIX = ("neighbours", "far_gain")
"""What `from_matrix` works out itself."""


def kind_of(problem: str | type[Problem]) -> type[Problem]:
    """Return the class for a problem's name on the command line, or for the class itself."""
    if isinstance(problem, type) and issubclass(problem, Problem):
        return problem
    return PROBLEMS[checked_choice("problem", str(problem).lower(), PROBLEMS)]


def _parameters(function: Callable[..., Any]) -> tuple[dict[str, bool], bool]:
    """Return the names after the gains, each with whether it is required, and if there are more."""
    _, *parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)]
    more = any(p.kind is p.VAR_KEYWORD for p in parameters)
    return {p.name: p.default is p.empty for p in named}, more


@functools.cache
def keyword_names(kind: type[Problem]) -> dict[str, bool]:
    """Return the keywords of a problem, each with whether it is required."""
    names, passes_on = _parameters(kind)
    if not passes_on:
        return names
    inherited = {name: name in ("noise", "max_power") for name in kind.FIELDS}
    parent = next(base for base in kind.__bases__ if issubclass(base, Problem))
    return inherited | ({} if parent is Problem else keyword_names(parent)) | names


def builder(
    kind: type[Problem], given: Collection[str] = ()
) -> tuple[Callable[..., Problem], tuple[str, ...], dict[str, bool]]:
    """Return what makes a problem from gains and the keywords `given`, its axes and its keywords.

    A problem that lists each link's neighbours is made from a matrix, unless they are given.
    """
    known = keyword_names(kind)
    if "neighbours" in given or not hasattr(kind, "from_matrix"):
        return kind, kind.AXES, known
    others = {name: required for name, required in known.items() if name not in _FROM_MATRIX}
    return kind.from_matrix, LINKS, others | _parameters(kind.from_matrix)[0]


def checked_keywords(kind: type[Problem], given: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords in watts and numbers; refuse any that is unknown or missing."""
    *_, known = builder(kind, given)
    for name in given:
        if name not in known:
            raise InputError(
                f"{name} does not apply to {kind.NAME} problems, which take {', '.join(known)}."
            )
    if missing := [name for name, required in known.items() if required and name not in given]:
        powers = any(is_power(n, kind.FIELDS[n]) for n in missing if n in kind.FIELDS)
        how = " in watts or with a unit, as in -102dBm or 200mW" if powers else ""
        flags = " and ".join(map(flag, missing))
        raise InputError(f"a bare array needs {' and '.join(missing)}; pass {flags}{how}.")
    return {
        name: quantity(name, value, kind.FIELDS[name]) if name in kind.FIELDS else value
        for name, value in given.items()
    }
