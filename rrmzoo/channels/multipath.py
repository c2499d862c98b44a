"""Frequency-selective fading: L taps, each the sum of M Jakes waves."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels.fading import jakes, power_of
from rrmzoo.channels.timeline import Timeline
from rrmzoo.units import from_db
from solvers.errors import InputError

MAX_TAPS = 32
MAX_TAP_WAVES = 128
DECAY_DB = 0.2

_ALL_PAIRS = np.indices((MAX_TAPS, MAX_TAP_WAVES)).reshape(2, -1).T + 1
_VALUES_AT_ONCE = 2**17
_VEHICULAR_DELAYS_NS = np.array([0, 30, 150, 310, 370, 710, 1090, 1730, 2510])
_VEHICULAR_DB = np.array([0, -1.5, -1.4, -3.6, -0.6, -9.1, -7, -12, -16.9])
_VEHICULAR_WAVES = 16


def tap_wave_pairs(
    k: int | None = None, unseen: bool = False, environment: int = 0
) -> NDArray[np.int64]:
    """Return the (L, M) pairs in use, shape (pairs, 2), in ascending order.

    Args:
        k: The non-stationarity factor: how many of the 4,096 pairs are in use; None for all.
        unseen: Return every other pair instead.
        environment: Picks the k pairs. A larger k adds pairs to those of a smaller one.
    """
    total = len(_ALL_PAIRS)
    k = total if k is None else k
    if not 1 <= k <= total:
        raise InputError(f"k is the number of (L, M) pairs in use, from 1 to {total}, not {k}.")
    if unseen and k == total:
        raise InputError(f"every (L, M) pair is seen; for unseen ones, set k below {total}.")
    seen = np.random.default_rng(environment).permutation(total) < k
    return _ALL_PAIRS[seen != unseen]


def draw_pairs(rng: np.random.Generator, pairs: NDArray, count: int) -> NDArray[np.int64]:
    """Draw `count` pairs spread evenly over `pairs`, so that a small set covers every L."""
    strata = (rng.permutation(count) + rng.random(count)) * (len(pairs) / count)
    return pairs[np.minimum(strata.astype(np.int64), len(pairs) - 1)]


@functools.cache
def delay_profiles() -> NDArray[np.float64]:
    """Return each tap's mean power; row L − 1 has L taps and adds up to 1."""
    decay = np.tri(MAX_TAPS) * from_db(-DECAY_DB * np.arange(MAX_TAPS))
    return decay / decay.sum(axis=1, keepdims=True)


def impulse_responses(
    rng: np.random.Generator, pairs: NDArray, steps: int, doppler_hz: float
) -> NDArray[np.complex64]:
    """Return the taps of one link for each (L, M) pair, shape (links, MAX_TAPS, steps)."""
    taps, waves = pairs.T
    amplitude = np.sqrt(delay_profiles()).astype(np.float32)[taps - 1]
    used = amplitude > 0
    response = np.zeros((*used.shape, steps), dtype=np.complex64)
    response[used] = jakes(rng, waves.repeat(taps), steps, doppler_hz) * amplitude[used, None]
    return response


@functools.lru_cache(maxsize=8)
def _dft(subcarriers: int) -> NDArray[np.complex64]:
    cycles = np.outer(np.arange(MAX_TAPS), np.arange(subcarriers) / subcarriers)
    return np.exp(-2j * np.pi * cycles).astype(np.complex64)


def multipath_gains(
    rng: np.random.Generator, timeline: Timeline, shape: tuple[int, ...], pairs: NDArray
) -> NDArray[np.float32]:
    """Return |DFT of the taps|², shape (trajectories, steps, *shape); the mean is 1.

    Args:
        shape: A sample's links and then its subcarriers.
        pairs: The (L, M) pairs in use. Each link draws one for each trajectory.
    """
    *links, subcarriers = shape
    steps = timeline.steps
    drawn = draw_pairs(rng, pairs, timeline.trajectories * math.prod(links))
    gain = np.empty((len(drawn) * steps, subcarriers), dtype=np.float32)
    at_once = max(1, _VALUES_AT_ONCE // (steps * MAX_TAPS))
    rows_at_once = max(1, _VALUES_AT_ONCE // subcarriers)
    for first in range(0, len(drawn), at_once):
        response = impulse_responses(
            rng, drawn[first : first + at_once], steps, timeline.doppler_hz
        )
        taps = response.transpose(0, 2, 1).reshape(-1, MAX_TAPS)
        for row in range(0, len(taps), rows_at_once):
            spectrum = taps[row : row + rows_at_once] @ _dft(subcarriers)
            gain[first * steps + row :][: len(spectrum)] = power_of(spectrum)
    return np.moveaxis(gain.reshape(timeline.trajectories, *links, steps, subcarriers), -2, 1)


def vehicular_gains(
    rng: np.random.Generator, timeline: Timeline, links: tuple[int, ...], frequencies_hz: NDArray
) -> NDArray[np.float32]:
    """Return |H(f)|² of the nine taps of 3GPP's Extended Vehicular A profile; the mean is 1.

    Returns:
        Shape (trajectories, steps, *links, frequencies).
    """
    power = from_db(_VEHICULAR_DB)
    turns = np.exp(-2j * np.pi * np.outer(1e-9 * _VEHICULAR_DELAYS_NS, frequencies_hz))
    response = (np.sqrt(power / power.sum())[:, np.newaxis] * turns).astype(np.complex64)
    waves = np.full(math.prod(links) * len(power), _VEHICULAR_WAVES)
    gain = np.empty((timeline.trajectories, timeline.steps, *links, len(turns[0])), np.float32)
    for trajectory in gain:
        taps = jakes(rng, waves, timeline.steps, timeline.doppler_hz)
        for step, sample in enumerate(trajectory):
            spectrum = taps[:, step].copy().reshape(-1, len(power)) @ response
            sample[...] = power_of(spectrum).reshape(sample.shape)
    return gain
