"""Checks of a scenario's options against its signature."""

import functools
import inspect
import math
import typing
from collections.abc import Callable
from typing import Any

import numpy as np

from solvers.errors import InputError
from solvers.support.options import checked_count, checked_number

_COUNTED_FROM_ZERO = ("environment", "still")
_SIGNED = ("snr_db", "_dbm")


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
    if types[0] is int:
        return checked_count(name, value, lowest=int(name not in _COUNTED_FROM_ZERO))
    if types[0] is float:
        if name == "interference_limit_dbm" and value == math.inf:
            return value
        return checked_number(name, value, -math.inf if name.endswith(_SIGNED) else 0.0)
    if types[0] is bool and not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return value
