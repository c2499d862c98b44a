"""Logarithmic units as linear ones."""

from typing import Any

import numpy as np


def from_db(decibels: Any) -> Any:
    """Return the power ratio for a number or an array in dB."""
    with np.errstate(over="ignore"):
        return np.power(10.0, decibels / 10)


def from_dbm(dbm: float) -> float:
    """Return watts."""
    return float(from_db(dbm - 30))
