"""How fast the scenarios are drawn, beside Jakes multipath in plain NumPy."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.shared.costs import command_rows, python_rows, sizes, usual_samples
from benchmarks.shared.timing import Row, seconds
from rrmzoo.channels import SCENARIOS, generate, tap_wave_pairs
from rrmzoo.channels.multipath import delay_profiles, draw_pairs
from rrmzoo.channels.single_cell import DOPPLER_HZ, TRAJECTORY
from rrmzoo.channels.timeline import SAMPLE_SECONDS

USUAL = 10_000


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
    """Draw every scenario at its default sizes, then a million samples of one link."""
    with tempfile.TemporaryDirectory() as folder:
        for scenario in SCENARIOS:
            example = generate(scenario, samples=1)
            for samples in sizes(usual_samples(example, USUAL)):
                case = f"{scenario}, S = {samples:,}"
                yield from python_rows(case, partial(generate, scenario, samples=samples))
                words = (scenario, "--samples", samples, "-o", Path(folder, "data.npz"))
                yield from command_rows(case, "generate", *words)
    ours, million = (
        seconds(partial(generate, "single-link", samples=n), 1) for n in (10**5, 10**6)
    )
    plain = seconds(partial(_numpy_multipath, 10**5), 1, warm_up=False)
    yield Row("single-link, S = 100,000", "speed over NumPy's", plain / ours, "≥ 2")
    yield Row("single-link, S = 1,000,000", "seconds", million, "a few")
