"""Checks of the arrays that make up a problem."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solvers.arrays import as_real
from solvers.errors import InputError
from solvers.problems.objectives import Objective
from solvers.support.memory import require_memory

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
        optional: Whether it may be None. One that has a `neutral` value always may.
        neutral: The value that means the same as leaving it out.
        further: Whether an allocator serves it only by naming it in its `Scope`.
        dimension: The exponents of (noise, max_power) with which it changes in other units.
        like_gain: Whether it has the shape of `gain`, instead of one `axis` of it.
    """

    per: str = "sample"
    axis: int | None = None
    skip: int = 0
    positive: bool = False
    unbounded: bool = False
    optional: bool = False
    neutral: float | None = None
    further: bool = False
    dimension: tuple[int, int] = (0, 0)
    dtype: type = np.float64
    like_gain: bool = False

    def shape(self, gain_shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the field's shape once it is broadcast."""
        if self.like_gain:
            return tuple(gain_shape)
        if self.axis is None:
            return gain_shape[:1]
        return (gain_shape[0], gain_shape[self.axis] - self.skip)


WEIGHTS = Field("user", 1, neutral=1.0)
CIRCUIT_POWER = Field("user", 1, neutral=0.0, dimension=(0, 1))
MIN_RATE = Field("user", 1, neutral=0.0, further=True)
MAX_RATE = Field("user", 1, unbounded=True, neutral=np.inf, further=True)


def check_size(shape: tuple[int, ...], name: str = "gain") -> None:
    """Refuse an array past `MAX_VALUES` or the free memory, before any is spent on it."""
    if math.prod(shape) > MAX_VALUES:
        raise InputError(
            f"{name} of shape {tuple(shape)} is past the limit of {MAX_VALUES:,} values. "
            "Work through it in parts; `rrmzoo label` streams a file of any length."
        )
    require_memory(16 * math.prod(shape), f"{name} of shape {tuple(shape)}")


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


def checked_gain(given: ArrayLike, name: str = "gain", keep_phase: bool = False) -> NDArray:
    """Return a private copy of linear power gains, in which a complex h becomes |h|²; or of h."""
    array = numeric(name, given, "biufc")
    check_size(array.shape, name)
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}.")
    if array.dtype.kind == "c" and not keep_phase:
        gain = np.square(array.real, dtype=np.float64, order="C")
        gain += np.square(array.imag, dtype=np.float64)
    else:
        gain = np.array(array, dtype=np.complex128 if keep_phase else np.float64, order="C")
    lowest, highest = as_real(gain).min(), as_real(gain).max()
    if not np.isfinite([lowest, highest]).all():
        where = tuple(np.argwhere(~np.isfinite(gain))[0].tolist())
        kind = "NaN" if np.isnan(gain[where]) else "infinite"
        raise InputError(
            f"{name} has {kind} values (the first at index {where}); use 0 for no link."
        )
    if lowest < 0 and not keep_phase:
        raise InputError(
            f"gain has negative values (lowest {lowest:.4g}). If they are in dB, pass --values db."
        )
    return gain


def checked_field(
    name: str, given: ArrayLike | None, field: Field, gain_shape: tuple[int, ...]
) -> NDArray:
    """Return a private copy of a keyword that broadcasts to its field's shape."""
    array = np.array(numeric(name, given), dtype=np.float64)
    full = field.shape(gain_shape)
    if len(full) == 1 and array.shape[1:] == (1,):
        array = array[:, 0]
    if field.skip and array.shape[-1:] == (full[-1] + field.skip,):
        array = array[..., field.skip :]
    sizes = zip(array.shape[::-1], full[::-1], strict=False)
    if array.ndim > len(full) or any(size not in (1, wanted) for size, wanted in sizes):
        shapes = " or ".join(dict.fromkeys([str(full[1:] or full), str(full)]))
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
    kept: NDArray = array.astype(field.dtype, copy=False)
    if kept is not array and (kept != array).any():
        rule = "be True or False" if field.dtype is np.bool_ else "hold whole numbers"
        raise InputError(f"{name} must {rule}, not {array[kept != array].flat[0]:.4g}.")
    return kept


def check_snr(gain: NDArray, noise: NDArray, max_power: NDArray) -> None:
    """Refuse SNRs that no radio has and that would overflow float32. All have a sample axis."""
    gain, noise, max_power = (array.reshape(len(gain), -1) for array in (gain, noise, max_power))
    gain = np.square(np.abs(gain)) if gain.dtype.kind == "c" else gain

    def peak_db(axis: int | None) -> float:
        with np.errstate(divide="ignore"):
            logs = np.log10([gain.max(axis), max_power.max(axis), noise.min(axis)])
        return 10 * np.max(logs[0] + logs[1] - logs[2])

    if (snr_db := peak_db(None)) > MAX_SNR_DB:  # a quick bound, which may hold in no one sample
        snr_db = peak_db(1)
    if snr_db > MAX_SNR_DB:
        raise InputError(
            f"gain * max_power / noise reaches {snr_db:.0f} dB, past the limit of "
            f"{MAX_SNR_DB:.0f} dB. Give noise and max_power in the same unit."
        )


def check_consistent(objective: Objective, keywords: dict[str, NDArray]) -> None:
    """Refuse limits that contradict each other, or leave the objective without an optimum."""
    if objective.needs_circuit_power and not np.all(keywords.get("circuit_power", 0.0)):
        raise InputError(
            f"the {objective} objective needs a positive circuit_power: "
            "without one it only grows as the power falls."
        )
    if np.any(keywords.get("min_rate", 0.0) > keywords.get("max_rate", np.inf)):
        raise InputError("min_rate is above max_rate, so no allocation can meet both.")
