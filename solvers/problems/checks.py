"""Checks of the arrays that make up a problem."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solvers.arrays import FloatArray
from solvers.errors import InputError

MAX_VALUES = 2**29
"""The most gains that one problem holds: 4 GiB as float64."""
MAX_SNR_DB = 250.0


@dataclass(frozen=True)
class Field:
    """How a numeric keyword of a problem lines up with `gain`.

    Attributes:
        per: What it may have one value for, besides the sample.
        axis: That thing's axis in the batched gain; None for one value a sample.
        skip: Leading positions of that axis that it leaves out.
        positive: Whether zero is refused.
        unbounded: Whether infinity is allowed.
        optional: Whether it may be None.
    """

    per: str = "sample"
    axis: int | None = None
    skip: int = 0
    positive: bool = False
    unbounded: bool = False
    optional: bool = False

    def shape(self, gain_shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the field's shape once it is broadcast."""
        if self.axis is None:
            return gain_shape[:1]
        return (gain_shape[0], gain_shape[self.axis] - self.skip)


def check_size(shape: tuple[int, ...], name: str = "gain") -> None:
    """Refuse an array of more than `MAX_VALUES` values, before any memory is spent on it."""
    if math.prod(shape) > MAX_VALUES:
        raise InputError(
            f"{name} of shape {tuple(shape)} is past the limit of {MAX_VALUES:,} values. "
            "Work through it in parts; `rrmzoo label` streams a file of any length."
        )


def numeric(name: str, given: ArrayLike | None, kinds: str = "biuf") -> NDArray:
    """Return `given` as an array whose dtype is of one of the `kinds`."""
    if given is None:
        raise InputError(f"{name} is required and has no default.")
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise InputError(f"{name} is ragged: its rows differ in length.") from error
    if array.dtype.kind not in kinds:
        raise InputError(f"{name} must hold real numbers, not values of type {array.dtype}.")
    return array


def checked_gain(given: ArrayLike) -> FloatArray:
    """Return a private float64 copy of linear power gains; a complex h becomes |h|²."""
    array = numeric("gain", given, "biufc")
    check_size(array.shape)
    if array.size == 0:
        raise InputError(f"gain is empty: its shape is {array.shape}.")
    if array.dtype.kind == "c":
        gain = np.square(array.real, dtype=np.float64, order="C")
        gain += np.square(array.imag, dtype=np.float64)
    else:
        gain = np.array(array, dtype=np.float64, order="C")
    lowest, highest = gain.min(), gain.max()
    if not np.isfinite([lowest, highest]).all():
        where = tuple(np.argwhere(~np.isfinite(gain))[0].tolist())
        kind = "NaN" if np.isnan(gain[where]) else "infinite"
        raise InputError(f"gain has {kind} values (the first at index {where}); use 0 for no link.")
    if lowest < 0:
        raise InputError(
            f"gain has negative values (lowest {lowest:.4g}). If they are in dB, pass --values db."
        )
    return gain


def checked_field(
    name: str, given: ArrayLike | None, field: Field, gain_shape: tuple[int, ...]
) -> FloatArray:
    """Return a private float64 copy of a keyword that broadcasts to its field's shape."""
    array = np.array(numeric(name, given), dtype=np.float64)
    full = field.shape(gain_shape)
    if field.axis is None and array.shape[1:] == (1,):
        array = array[:, 0]
    if field.skip and array.shape[-1:] == (full[-1] + field.skip,):
        array = array[..., field.skip :]
    sizes = zip(array.shape[::-1], full[::-1], strict=False)
    if array.ndim > len(full) or any(size not in (1, wanted) for size, wanted in sizes):
        shapes = " or ".join(dict.fromkeys([str(full[-1:]), str(full)]))
        raise InputError(
            f"{name} has shape {array.shape}; give a scalar, or one value a {field.per} "
            f"with shape {shapes}."
        )
    allowed = (array > 0 if field.positive else array >= 0) & (field.unbounded | np.isfinite(array))
    if not allowed.all():
        bad = array[~allowed].flat[0]
        rule = "positive" if field.positive else "zero or more"
        hint = " It is linear, not in dB." if bad < 0 else ""
        raise InputError(f"{name} must be finite and {rule}, but holds {bad:.4g}.{hint}")
    return array


def check_snr(gain: FloatArray, noise: FloatArray, max_power: FloatArray) -> None:
    """Refuse SNRs that no radio has and that would overflow float32."""
    with np.errstate(divide="ignore"):
        snr_db = 10 * (np.log10(gain.max()) + np.log10(max_power.max()) - np.log10(noise.min()))
    if snr_db > MAX_SNR_DB:
        raise InputError(
            f"gain * max_power / noise reaches {snr_db:.0f} dB, past the limit of "
            f"{MAX_SNR_DB:.0f} dB. Give noise and max_power in the same unit."
        )
