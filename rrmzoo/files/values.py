"""What an array's values are: powers, amplitudes, dB or complex h, perhaps for several antennas."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rrmzoo.units import from_db
from solvers.errors import InputError
from solvers.problems.checks import numeric

VALUES = {
    "power": "power gains",
    "amplitude": "amplitudes",
    "db": "gains in dB",
    "loss-db": "path losses in dB",
}
ANTENNA_RULES = ("mean", "sum", "first")
IMPOSSIBLE_SNR_DB = 100.0
"""With a median gain above 1, a median SNR past this is no radio channel."""
_SAMPLED_GAINS = 2**10
_DECIBELS = re.compile(r"(?i:(?<![a-z])dbm?(?![a-z]))|dBm?(?![a-z])")


def check_unit(label: str, values: str | None) -> None:
    """Refuse to take for linear gains what its own name says is in dB."""
    if values is None and _DECIBELS.search(label):
        raise InputError(
            f"the name {label!r} says dB; pass --values db for gains in dB, --values loss-db for "
            "path loss, or --values power."
        )


def channel(array: NDArray, values: str | None) -> NDArray:
    """Return h for a problem that keeps phases, to which real values are h as well."""
    if values not in (None, "amplitude"):
        raise InputError(f"beams need the channel h itself, not {VALUES[values]}; drop --values.")
    return array


def power_gain(array: NDArray, values: str | None = None) -> NDArray:
    """Return linear power gains."""
    array = numeric("gain", array, "biufc")
    if array.dtype.kind == "c" and values not in (None, "amplitude"):
        raise InputError(f"the array is complex, so it is h and not {values}; drop --values.")
    with np.errstate(over="ignore"):
        if array.dtype.kind == "c":
            return np.square(array.real, dtype=np.float64) + np.square(array.imag, dtype=np.float64)
        if values == "amplitude":
            return np.square(array, dtype=np.float64)
    if values in ("db", "loss-db"):
        return from_db(np.multiply(array, 1 if values == "db" else -1, dtype=np.float64))
    return array


def link_gains(
    array: NDArray, antenna_axes: int, rule: str, gain: Callable[[NDArray], NDArray] = power_gain
) -> NDArray:
    """Reduce the last `antenna_axes` axes by one of `ANTENNA_RULES`, a pair of antennas at a time.

    Args:
        gain: Turns one pair's values into linear power gains.
    """
    shape = array.shape[array.ndim - antenna_axes :]
    first, *others = list(np.ndindex(shape))[: 1 if rule == "first" else None]
    total = gain(array[..., *first])
    for pair in others:
        part = gain(array[..., *pair])
        negative = min(total.min(), part.min()) < 0  # a sum would hide it from the problem's check
        total = np.minimum(total, part) if negative else np.add(total, part, dtype=np.float64)
    return total / (1 + len(others)) if rule == "mean" and others else total


def check_plausible(gain: NDArray, noise: NDArray, max_power: NDArray, values: str | None) -> None:
    """Refuse what are surely decibels with the wrong sign, or read as linear."""
    some = gain.flat[:: max(1, gain.size // _SAMPLED_GAINS) | 1]
    live = np.sort(some[some > 0])
    if not live.size or (median := live[live.size // 2]) <= 1:
        return
    with np.errstate(all="ignore"):
        snr_db = 10 * np.log10(median * np.median(max_power) / np.median(noise))
    if snr_db > IMPOSSIBLE_SNR_DB and np.min(noise) > 0:
        other = "gains in dB, pass --values db"
        advice = other if values == "loss-db" else "path losses in dB, pass --values loss-db"
        raise InputError(
            f"a median gain of {median:.3g}, with an SNR of {snr_db:.0f} dB, is no radio channel. "
            f"If the values are {advice}; if they are SNRs, pass --noise 1."
        )
