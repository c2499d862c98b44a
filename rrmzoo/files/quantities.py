"""A problem's keywords as people write them: `-102dBm`, `200mW`, `1,2,0.5`."""

import re
from typing import Any

from rrmzoo.units import from_db
from solvers.errors import InputError

POWERS = ("noise", "max_power", "cellular_power", "interference_limit", "circuit_power")
"""The keywords that are powers, and so may carry a unit."""

_LINEAR = {"": 1, "w": 1, "kw": 1e3, "mw": 1e-3, "uw": 1e-6, "μw": 1e-6, "nw": 1e-9, "pw": 1e-12}
_LOGARITHMIC = {"dbw": 1.0, "dbm": 1e-3}
_QUANTITY = re.compile(r"([-+]?(?:inf|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))\s*(\w*)")


def flag(name: str) -> str:
    """Return a keyword's flag on the command line."""
    return "--" + name.replace("_", "-")


def _parsed(name: str, text: str) -> float:
    match = _QUANTITY.fullmatch(text.strip().replace("−", "-").casefold())
    if match and (not match[2] or name in POWERS) and "MW" not in text:
        number, unit = float(match[1]), match[2]
        if unit in _LINEAR:
            return number * _LINEAR[unit]
        if unit in _LOGARITHMIC:
            return float(from_db(number)) * _LOGARITHMIC[unit]
    wanted = "watts, or a unit as in -102dBm, 3dBW or 200mW" if name in POWERS else "a number"
    raise InputError(f"{name} is {text!r}; give {wanted}.")


def quantity(name: str, given: Any) -> Any:
    """Return a numeric keyword with its text turned into numbers, and its powers into watts."""
    if isinstance(given, str):
        numbers = [_parsed(name, part) for part in given.split(",")]
        return numbers if len(numbers) > 1 else numbers[0]
    if isinstance(given, list | tuple):
        return [quantity(name, item) for item in given]
    return given
