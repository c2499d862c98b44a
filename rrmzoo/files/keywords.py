"""A problem's kind and keywords, from the caller and from a saved problem."""

import functools
import inspect
from typing import Any

from rrmzoo.files.quantities import flag, quantity
from solvers.errors import InputError
from solvers.problems import PROBLEMS, Problem
from solvers.support.options import checked_choice


def kind_of(problem: str | type[Problem]) -> type[Problem]:
    """Return the class for a problem's name on the command line, or for the class itself."""
    if isinstance(problem, type) and issubclass(problem, Problem):
        return problem
    return PROBLEMS[checked_choice("problem", str(problem).lower(), PROBLEMS)]


@functools.cache
def keyword_names(kind: type[Problem]) -> dict[str, bool]:
    """Return the keywords of a problem, each with whether it is required."""
    return {
        name: parameter.default is parameter.empty
        for name, parameter in inspect.signature(kind).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }


def checked_keywords(kind: type[Problem], given: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords in watts and numbers; refuse any that is unknown or missing."""
    known = keyword_names(kind)
    for name in given:
        if name not in known:
            raise InputError(
                f"{name} does not apply to {kind.NAME} problems, which take {', '.join(known)}."
            )
    if missing := [name for name, required in known.items() if required and name not in given]:
        raise InputError(
            f"a bare array needs {' and '.join(missing)}; pass {' and '.join(map(flag, missing))} "
            "in watts or with a unit, as in -102dBm or 200mW."
        )
    return {
        name: quantity(name, value) if name in kind.FIELDS else value
        for name, value in given.items()
    }
