"""Channels unlike the scenarios, on which solvers and networks tend to fail.

A family is a function `(seed, samples, links)`, where `seed` is an integer or a NumPy generator.
Each sample draws its own SNR and strength of coupling, so one batch spans the whole family.
Unless a family says otherwise, the noise and the budgets are 1.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels import layouts
from rrmzoo.channels.underlay import underlay
from rrmzoo.units import from_db
from solvers.problems import D2D, Interference, MultiCell

Seed: TypeAlias = int | np.random.Generator

_SNR_DB = (0.0, 50.0)
_COUPLING_DB = (-25.0, 0.0)
_NEAR_FAR_DB = (70.0, 90.0)


def _levels(rng: np.random.Generator, samples: int, span_db: tuple[float, float]) -> NDArray:
    """Return one linear level a sample, uniform in dB; shape (S, 1, 1)."""
    return from_db(rng.uniform(*span_db, (samples, 1, 1)))


def _symmetric(seed: Seed, samples: int, coupled: NDArray) -> Interference:
    """Give every link one SNR, and every pair of links that is `coupled` one cross gain."""
    rng, own = np.random.default_rng(seed), np.eye(len(coupled), dtype=bool)
    gain = np.where(own, 1.0, coupled * _levels(rng, samples, _COUPLING_DB))
    return Interference(gain * _levels(rng, samples, _SNR_DB), noise=1.0, max_power=1.0)


def _steps_around(count: int) -> NDArray:
    """Return the steps between any two of `count` places on a circle."""
    apart = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    return np.minimum(apart, count - apart)


def alike(seed: Seed, samples: int, links: int = 10) -> Interference:
    """Every link has the same SNR, 0 to 50 dB, and hears every other 0 to 25 dB weaker."""
    return _symmetric(seed, samples, np.ones((links, links)))


def ring(seed: Seed, samples: int, links: int = 10) -> Interference:
    """Wyner's (1994) circle of cells: as `alike`, but a link hears only its two neighbours."""
    return _symmetric(seed, samples, _steps_around(links) == 1)


def grid(seed: Seed, samples: int, links: int = 9) -> Interference:
    """As `ring`, with four neighbours, on the squarest wrapped grid that `links` fill."""
    rows = max(count for count in range(1, math.isqrt(links) + 1) if links % count == 0)
    steps = np.add.outer(_steps_around(rows), _steps_around(links // rows))
    return _symmetric(seed, samples, steps.transpose(0, 2, 1, 3).reshape(links, links) == 1)


def _rayleigh(rng: np.random.Generator, samples: int, links: int, span_db: tuple) -> NDArray:
    """Return unit Rayleigh direct gains, with cross gains weaker by a level in `span_db`."""
    mean = np.where(np.eye(links, dtype=bool), 1.0, _levels(rng, samples, span_db))
    return mean * rng.exponential(size=mean.shape)


def _near_far(seed: Seed, samples: int, links: int, axis: int) -> Interference:
    rng = np.random.default_rng(seed)
    apart_db = rng.uniform(*_NEAR_FAR_DB, (samples, 1)) * rng.random((samples, links))
    gain = _rayleigh(rng, samples, links, (-35.0, -10.0)) * from_db(np.expand_dims(apart_db, axis))
    return Interference(gain, noise=1.0, max_power=1.0)


def near_far_transmitters(seed: Seed, samples: int, links: int = 10) -> Interference:
    """Rayleigh gains, with the transmitters' strengths spread over 70 to 90 dB."""
    return _near_far(seed, samples, links, axis=1)


def near_far_receivers(seed: Seed, samples: int, links: int = 10) -> Interference:
    """Rayleigh gains, with the receivers' sensitivities spread over 70 to 90 dB."""
    return _near_far(seed, samples, links, axis=2)


def triangular(seed: Seed, samples: int, links: int = 10) -> Interference:
    """Rayleigh gains where a link hears only earlier ones, as after successive cancellation."""
    rng = np.random.default_rng(seed)
    gain = np.tril(_rayleigh(rng, samples, links, (-20.0, 5.0))) * _levels(rng, samples, (10, 60))
    return Interference(gain, noise=1.0, max_power=1.0)


def line_of_sight(seed: Seed, samples: int, links: int = 10) -> Interference:
    """Free space without fading: links of 2 to 65 m, about 70 m apart, 50 to 100 dB at 1 m."""
    rng = np.random.default_rng(seed)
    distance = layouts.ad_hoc_distances(rng, samples, links, 70 * math.sqrt(links), (2.0, 65.0))
    return Interference(_levels(rng, samples, (50, 100)) / distance**2, noise=1.0, max_power=1.0)


Family: TypeAlias = Callable[[Seed, int, int], Interference]
SYMMETRIC: dict[str, Family] = {"alike": alike, "ring": ring, "grid": grid}
FAMILIES: dict[str, Family] = SYMMETRIC | {
    "near and far transmitters": near_far_transmitters,
    "near and far receivers": near_far_receivers,
    "triangular": triangular,
    "line of sight": line_of_sight,
}


def uneven(seed: Seed, problem: Interference) -> Interference:
    """Give each link a weight from 0.1 to 1, and a budget up to 10 dB above or below its own."""
    rng = np.random.default_rng(seed)
    budget = problem.max_power * from_db(rng.uniform(-10, 10, problem.power_shape))
    return problem.replace(max_power=budget, weights=rng.uniform(0.1, 1, problem.power_shape))


def as_cells(problem: Interference, subcarriers: int = 1) -> MultiCell:
    """Make each link a station with one user, and repeat its gains on every subcarrier."""
    return MultiCell(
        np.repeat(problem.gain[..., np.newaxis], subcarriers, axis=-1),
        noise=problem.noise,
        max_power=problem.max_power,
        serving=np.arange(problem.shape[1]),
    )


def flat_cells(
    seed: Seed, samples: int, stations: int = 7, users: int = 14, subcarriers: int = 8
) -> MultiCell:
    """Hexagonal cells whose subcarriers all fade alike, at 0 to 50 dB on a cell's edge.

    With one or two subcarriers these are narrowband cells. The nearest site serves a user.
    """
    rng = np.random.default_rng(seed)
    distance = layouts.cellular_distances(rng, samples, users, stations) / layouts.CELL_RADIUS
    gain = _levels(rng, samples, _SNR_DB) * distance**-3.76 * rng.exponential(size=distance.shape)
    gain = np.repeat(gain[..., np.newaxis], subcarriers, axis=-1)
    return MultiCell(gain, noise=1.0, max_power=1.0, serving=distance.argmin(axis=-1))


def dense_d2d(seed: Seed, samples: int, pairs: int = 24, channels: int = 4) -> D2D:
    """The scenario `underlay`, with its limits, crowded into a 50 m square."""
    return underlay(np.random.default_rng(seed), samples, pairs=pairs, channels=channels, side=50.0)
