"""The uplink of cell-free massive MIMO, and the scenario `cell-free`.

The model is that of Ngo, Ashikhmin, Yang, Larsson and Marzetta, "Cell-Free Massive MIMO Versus
Small Cells" (2017): MMSE estimates from shared pilots, and maximum-ratio combining.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rrmzoo.units import from_db, from_dbm
from solvers.arrays import FloatArray
from solvers.errors import InputError
from solvers.problems import Interference
from solvers.problems.checks import Field, check_size, checked_field, checked_gain
from solvers.support.options import check_counts

_FLAT_KM, _STEEP_KM = 0.01, 0.05
_SHADOWING_DB = 8.0


def _sharing(pilots: ArrayLike | None, pilot_length: int, shape: tuple[int, ...]) -> NDArray:
    """Return whether two users send the same pilot, shape (S, K, K) or (K, K)."""
    given = np.arange(shape[2]) % pilot_length if pilots is None else pilots
    numbers = checked_field("pilots", given, Field("user", 2), shape)
    if numbers.max() >= pilot_length or (numbers % 1).any():
        raise InputError(
            f"pilots must hold whole numbers from 0 to {pilot_length - 1}, since a pilot_length "
            f"of {pilot_length} has room for {pilot_length} orthogonal pilots."
        )
    numbers = numbers * np.ones(shape[2])
    return numbers[..., np.newaxis] == numbers[..., np.newaxis, :]


def from_large_scale(
    gain: ArrayLike,
    *,
    noise: ArrayLike,
    max_power: ArrayLike,
    pilots: ArrayLike | None = None,
    pilot_length: int = 20,
    antennas: int = 1,
    **keywords: Any,
) -> Interference:
    """Return the power control of a cell-free uplink, as an `Interference` with `self_gain`.

    User k sends its pilot at `max_power` and its data at the fraction x_k of that. With
    ρ = max_power/noise, τ = `pilot_length`, N = `antennas` and P(k) the users on k's pilot:

        γ_mk = τρβ_mk² / (1 + τρ Σ_{j∈P(k)} β_mj)
        SINR_k = Nρx_k(Σ_m γ_mk)² / (Σ_m γ_mk + ρ Σ_j x_j Σ_m γ_mk β_mj
                                     + Nρ Σ_{j∈P(k), j≠k} x_j (Σ_m γ_mk β_mj/β_mk)²)

    Rates leave out the share of time that the pilots take.

    Args:
        gain: The large-scale gains β, shape (S, access points, users) or (access points, users).
        noise: Noise power at each antenna: a scalar or (S,).
        max_power: Each user's budget, in the unit of `noise`: a scalar, (K,) or (S, K).
        pilots: Each user's pilot, counted from 0: (K,) or (S, K). Without them, users take the
            pilots in turn.
        antennas: The antennas of each access point.
        keywords: Further keywords of `Interference`, such as `objective`.
    """
    check_counts(pilot_length=pilot_length, antennas=antennas)
    given = checked_gain(gain)
    if given.ndim not in (2, 3):
        raise InputError(f"gain has shape {given.shape}; give (sample, access point, user).")
    beta = given.reshape(-1, *given.shape[-2:])
    samples, _, users = beta.shape
    check_size((samples, users, users))
    floor = checked_field("noise", noise, Field(positive=True), beta.shape)
    floor = floor.reshape(-1, 1) if floor.ndim else floor
    budget = checked_field("max_power", max_power, Field("user", 2), beta.shape)
    sharing = _sharing(pilots, pilot_length, beta.shape)

    amplitude = np.sqrt(pilot_length * budget / floor * np.ones((samples, users)))[:, np.newaxis]
    heard = amplitude * beta
    estimator = heard / (1.0 + (amplitude * heard) @ sharing)  # γ/(√(τρ)·β)
    gamma = estimator * heard
    coherent = antennas * sharing * np.square(estimator.swapaxes(1, 2) @ heard)
    spread = gamma.swapaxes(1, 2) @ beta
    combined_noise = gamma.sum(axis=1)[..., np.newaxis]
    scale = np.divide(1.0, combined_noise, np.zeros((samples, users, 1)), where=combined_noise > 0)
    effective = scale * (coherent + spread * (1.0 - np.eye(users)))
    self_gain = np.diagonal(scale * spread, axis1=1, axis2=2)
    index = 0 if given.ndim == 2 else slice(None)
    return Interference(
        effective[index], noise=floor, max_power=budget, self_gain=self_gain[index], **keywords
    )


def _wrapped_km(rng: np.random.Generator, shape: tuple[int, int, int], side: float) -> FloatArray:
    """Return (S, access points, users) distances in a square whose opposite edges meet."""
    samples, access_points, users = shape
    apart = rng.random((2, samples, access_points, 1)) - rng.random((2, samples, 1, users))
    return side / 1000 * np.hypot(*(apart - np.round(apart)))


def cell_free(
    rng: np.random.Generator,
    samples: int,
    *,
    access_points: int = 30,
    users: int = 6,
    side: float = 500.0,
    antennas: int = 1,
    pilot_length: int = 20,
    objective: str = "max-min",
) -> Interference:
    """The uplink of cell-free massive MIMO, where every access point serves every user.

    Args:
        side: The wrapped square's side, in metres.
        antennas: The antennas of each access point.
        pilot_length: The number of orthogonal pilots, which the users take in turn.
        objective: "max-min", "proportional-fair" or "rate".
    """
    check_size((samples, access_points, users))
    distance = _wrapped_km(rng, (samples, access_points, users), side)
    loss_db = 140.7 + 20 * np.log10(np.maximum(distance, _FLAT_KM))
    loss_db += 15 * np.log10(np.maximum(distance, _STEEP_KM))
    ends = rng.normal(size=(samples, access_points, 1)) + rng.normal(size=(samples, 1, users))
    loss_db += (distance > _STEEP_KM) * _SHADOWING_DB * 0.5**0.5 * ends
    return from_large_scale(
        from_db(-loss_db),
        noise=from_dbm(-92),
        max_power=0.1,
        pilot_length=pilot_length,
        antennas=antennas,
        objective=objective,
    )
