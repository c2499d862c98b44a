"""Checks of a scenario's options against its signature."""

import functools
import inspect
import math
import numbers
import typing
from collections.abc import Callable
from typing import Any

import numpy as np

from solvers.errors import InputError

_ACCEPTED: dict[type, tuple[Any, str]] = {
    bool: (bool | np.bool_, "True or False"),
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a finite number"),
    str: (str, "text"),
}
_COUNTED_FROM_ZERO = ("seed", "environment", "still", "gap")
_SIGNED = ("snr_db", "reference_snr_db")


@functools.cache
def option_types(scenario: Callable[..., Any]) -> dict[str, tuple[type, ...]]:
    """Return each option's type, followed by NoneType where None is allowed."""
    return {
        name: typing.get_args(parameter.annotation) or (parameter.annotation,)
        for name, parameter in inspect.signature(scenario).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    }


def checked_option(name: str, value: Any, types: tuple[type, ...]) -> Any:
    """Return `value` as its type. Counts start at 1, and only levels in dB may be negative."""
    if value is None and type(None) in types:
        return None
    kind = types[0]
    accepted, description = _ACCEPTED[kind]
    unlimited = name == "interference_limit_dbm" and value == math.inf
    if not isinstance(value, accepted) or (
        kind is float and not (math.isfinite(value) or unlimited)
    ):
        raise InputError(f"{name} must be {description}, not {value!r}.")
    if kind in (int, float) and name not in _SIGNED and not name.endswith("_dbm"):
        lowest = 1 if kind is int and name not in _COUNTED_FROM_ZERO else 0
        if value < lowest:
            raise InputError(f"{name} must be at least {lowest}, not {value}.")
    return kind(value)
