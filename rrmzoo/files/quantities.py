"""A problem's keywords as people write them: `-102dBm`, `200mW`, `1,2,0.5`."""

import re
from typing import Any

from rrmzoo.units import from_db
from solvers.errors import InputError
from solvers.problems.checks import Field

COMPARING = ("weights", "serving", "groups")
"""The keywords that tell links apart, so that one value for all of them says nothing."""

_LINEAR = {"": 1, "w": 1, "kw": 1e3, "mw": 1e-3, "uw": 1e-6, "μw": 1e-6, "nw": 1e-9, "pw": 1e-12}
_LOGARITHMIC = {"dbw": 1.0, "dbm": 1e-3}
_QUANTITY = re.compile(r"([-+]?(?:inf|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))\s*(\w*)")
_DECIMAL_COMMA = re.compile(r"\s*([-+−]?\d+),(\d+(?:[eE][-+]?\d+)?\s*[^\W\d]*)\s*")
_UNIT_IN_NAME = re.compile(r"(dbm|dbw|db|(?<![a-z])mw)(?![a-z])")


def flag(name: str) -> str:
    """Return a keyword's flag on the command line."""
    return "--" + name.replace("_", "-")


def is_power(name: str, field: Field) -> bool:
    """Return whether a keyword is a power, and so may carry a unit."""
    return name in ("noise", "max_power") or field.dimension in ((1, 0), (0, 1))


def watts(number: Any, unit: str) -> Any:
    """Return a number or an array in watts, given its unit in lower case."""
    return number * _LINEAR[unit] if unit in _LINEAR else from_db(number) * _LOGARITHMIC[unit]


def unit_in(label: str) -> str:
    """Return the unit of power that a name such as `noise_dBm` or `P (mW)` states, or ""."""
    unit = match[1] if (match := _UNIT_IN_NAME.search(label.casefold())) else ""
    if unit == "db":
        raise InputError(f"the power {label!r} is in dB above what? End its name in dBm or dBW.")
    return unit


def _parsed(name: str, text: str, power: bool) -> float:
    match = _QUANTITY.fullmatch(text.strip().replace("−", "-").casefold())
    units = (*_LINEAR, *_LOGARITHMIC) if power else ("",)
    if match and match[2] in units and "MW" not in text:
        return float(watts(float(match[1]), match[2]))
    wanted = "watts, or a unit as in -102dBm, 3dBW or 200mW" if power else "a number"
    raise InputError(f"{name} is {text!r}; give {wanted}.")


def quantity(name: str, given: Any, field: Field) -> Any:
    """Return a numeric keyword with its text turned into numbers, and its powers into watts."""
    if isinstance(given, list | tuple):
        return [quantity(name, item, field) for item in given]
    if not isinstance(given, str):
        return given
    if name not in COMPARING and (halves := _DECIMAL_COMMA.fullmatch(given)):
        whole, rest = halves.groups()
        raise InputError(
            f"{name} is {given!r}, whose comma may be a decimal comma; pass {flag(name)} "
            f"{whole}.{rest} for one value, or {whole}.0,{rest} for two."
        )
    numbers = [_parsed(name, part, is_power(name, field)) for part in given.split(",")]
    return numbers if len(numbers) > 1 else numbers[0]
