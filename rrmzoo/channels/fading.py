"""Flat fading of unit mean power: independent Rayleigh draws, and Jakes waves in time."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels.timeline import SAMPLE_SECONDS, Timeline
from solvers.errors import InputError
from solvers.support.compiling import compiler

MAX_WAVES = 256
RAYLEIGH_WAVES = 64
"""Waves in a path that stands for Rayleigh fading in time."""

_ANGLES = 2**13
_PHASES = np.exp(2j * np.pi * np.arange(256) / 256)
_PATHS_AT_ONCE = 2**14


@functools.lru_cache(maxsize=8)
def _turns(doppler_hz: float) -> NDArray[np.complex128]:
    """Return how far a wave turns between samples, for each angle of arrival from 0 to π."""
    angles = np.pi * (np.arange(_ANGLES) + 0.5) / _ANGLES
    return np.exp(2j * np.pi * doppler_hz * SAMPLE_SECONDS * np.cos(angles))


@compiler(fastmath=True)
def _add_waves(
    waves: NDArray, offsets: NDArray, draws: NDArray, phases: NDArray, turns: NDArray, out: NDArray
) -> None:
    first = 0
    real, imag = np.empty(MAX_WAVES), np.empty(MAX_WAVES)
    cos, sin = np.empty(MAX_WAVES), np.empty(MAX_WAVES)
    for path in range(len(waves)):
        count = waves[path]
        scale = 1 / np.sqrt(count)
        total = 0j
        for wave in range(count):
            phase = phases[draws[np.uint64(first + wave)]]
            real[wave], imag[wave] = phase.real, phase.imag
            total += phase
        first += count
        out[path, 0] = total * scale
        if out.shape[1] == 1:
            continue
        sector = (len(turns) - 1e-6) / count
        for wave in range(count):
            turn = turns[np.uint64((wave + offsets[path]) * sector)]
            cos[wave], sin[wave] = turn.real, turn.imag
        for step in range(1, out.shape[1]):
            x_total = y_total = 0.0
            for wave in range(count):
                x = real[wave] * cos[wave] - imag[wave] * sin[wave]
                y = real[wave] * sin[wave] + imag[wave] * cos[wave]
                real[wave], imag[wave] = x, y
                x_total += x
                y_total += y
            out[path, step] = complex(x_total * scale, y_total * scale)


def jakes(
    rng: np.random.Generator, waves: NDArray[np.int64], steps: int, doppler_hz: float
) -> NDArray[np.complex64]:
    """Return independent paths h(t) of unit power and autocorrelation J0(2π·f_D·τ).

    A path is Σ exp(j·(2π·f_D·cos(θ)·t + φ))/√M over M waves with random phases φ, whose angles θ
    are evenly spaced from a random offset.

    Args:
        waves: Each path's M, from 1 to 256; shape (paths,).

    Returns:
        Shape (paths, steps), a step every `SAMPLE_SECONDS`.
    """
    if not 1 <= waves.min() <= waves.max() <= MAX_WAVES:
        raise InputError(f"a path has from 1 to {MAX_WAVES} waves.")
    paths = np.empty((len(waves), steps), dtype=np.complex64)
    for start in range(0, len(waves), _PATHS_AT_ONCE):
        rows = slice(start, start + _PATHS_AT_ONCE)
        part = np.ascontiguousarray(waves[rows], dtype=np.int64)
        words = rng.integers(2**64, size=part.sum() // 8 + 1, dtype=np.uint64)
        draws = words.astype("<u8", copy=False).view(np.uint8)
        _add_waves(part, rng.random(len(part)), draws, _PHASES, _turns(doppler_hz), paths[rows])
    return paths


def power_of(h: NDArray) -> NDArray:
    """Return |h|²."""
    return np.square(h.real) + np.square(h.imag)


def rayleigh_gains(
    rng: np.random.Generator, timeline: Timeline, links: tuple[int, ...]
) -> NDArray[np.floating]:
    """Return |h|² of unit Rayleigh fading, shape (trajectories, steps, *links)."""
    if timeline.steps == 1:
        return rng.standard_exponential((timeline.trajectories, 1, *links))
    waves = np.broadcast_to(RAYLEIGH_WAVES, timeline.trajectories * math.prod(links))
    gain = power_of(jakes(rng, waves, timeline.steps, timeline.doppler_hz))
    return np.moveaxis(gain.reshape(timeline.trajectories, *links, timeline.steps), -1, 1)


def faded(rng: np.random.Generator, timeline: Timeline, mean: NDArray, fading: bool) -> NDArray:
    """Return each trajectory's `mean` gains at every sample, times unit Rayleigh fading."""
    if not fading:
        return timeline.hold(mean)
    return timeline.flatten(rayleigh_gains(rng, timeline, mean.shape[1:]) * mean[:, np.newaxis])
