"""How fast the scenarios are drawn, beside Jakes multipath in plain NumPy."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.timing import Row, seconds
from rrmzoo.channels import generate, tap_wave_pairs
from rrmzoo.channels.multipath import delay_profiles, draw_pairs
from rrmzoo.channels.single_cell import DOPPLER_HZ, TRAJECTORY
from rrmzoo.channels.timeline import SAMPLE_SECONDS

_BATCHES: list[tuple[str, dict[str, Any]]] = [
    ("single-link", {"subcarriers": 512, "trajectory": 1}),
    ("ofdma", {"trajectory": 1}),
    ("rayleigh", {}),
    ("ad-hoc", {"links": 30}),
    ("cellular", {}),
    ("underlay", {}),
]


def _numpy_multipath(samples: int) -> np.ndarray:
    """Return `single-link` gains from float32 sines, a trajectory at a time."""
    rng = np.random.default_rng(0)
    turn = (2 * np.pi * DOPPLER_HZ * SAMPLE_SECONDS * np.arange(TRAJECTORY)).astype(np.float32)
    gains = []
    for taps, waves in draw_pairs(rng, tap_wave_pairs(), samples // TRAJECTORY):
        angle = (np.pi * (np.arange(waves) + rng.random((taps, 1))) / waves).astype(np.float32)
        phase = turn[:, None, None] * np.cos(angle) + 2 * np.pi * rng.random(angle.shape, "f")
        h = np.cos(phase).sum(axis=-1) + 1j * np.sin(phase).sum(axis=-1)
        h *= np.sqrt(delay_profiles()[taps - 1, :taps] / waves)
        gains.append(np.abs(np.fft.fft(h, 32)) ** 2)
    return np.concatenate(gains)


def rows() -> Iterator[Row]:
    """Time one sample, 100,000 and a million, then the batches that training draws."""
    times = {}
    for samples in (1, 100_000, 1_000_000):
        times[samples] = seconds(functools.partial(generate, "single-link", samples=samples), 1)
        target = "a few" if samples == 1_000_000 else ""
        yield Row(f"single-link, N = 32, S = {samples:,}", "seconds", times[samples], target)
    plain = seconds(lambda: _numpy_multipath(100_000), 1, warm_up=False)
    yield Row("single-link, N = 32, S = 100,000", "× NumPy's speed", plain / times[100_000], "≥ 2")
    for scenario, options in _BATCHES:
        case = ", ".join([scenario, *(f"{name} = {value}" for name, value in options.items())])
        draw = functools.partial(generate, scenario, samples=256, **options)
        yield Row(f"{case}, S = 256", "ms", 1e3 * seconds(draw))
