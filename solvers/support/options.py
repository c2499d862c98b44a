"""Checks of plain arguments: counts, numbers and choices."""

import math
import numbers
from collections.abc import Collection
from typing import Any

from solvers.errors import InputError


def _at_least(name: str, value: Any, lowest: float) -> Any:
    if value < lowest:
        raise InputError(f"{name} must be at least {lowest:g}, not {value}.")
    return value


def checked_count(name: str, value: Any, lowest: int = 1) -> int:
    """Return a whole number of at least `lowest` as an int."""
    if not isinstance(value, numbers.Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    return int(_at_least(name, value, lowest))


def optional_count(name: str, value: Any) -> int | None:
    """Return None, or else `checked_count`."""
    return None if value is None else checked_count(name, value)


def check_counts(**counts: Any) -> None:
    """Raise unless every argument is a positive whole number."""
    for name, count in counts.items():
        checked_count(name, count)


def checked_number(name: str, value: Any, lowest: float = 0.0) -> float:
    """Return a finite number of at least `lowest` as a float."""
    if not (isinstance(value, numbers.Real) and math.isfinite(value)):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return float(_at_least(name, value, lowest))


def optional_positive(name: str, value: Any) -> float | None:
    """Return None, or else a finite number above zero."""
    if value is not None and checked_number(name, value, -math.inf) <= 0:
        raise InputError(f"{name} must be positive, not {value}.")
    return value


def checked_choice(name: str, choice: Any, options: Collection[str]) -> str:
    """Return `choice`, or raise if it is not among `options`."""
    if not (isinstance(choice, str) and choice in options):
        raise InputError(f"{name} is {choice!r}; choose {', '.join(options)}.")
    return choice
