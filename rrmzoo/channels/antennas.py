"""The scenario `miso`: one station with several antennas."""

import math

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels.fading import RAYLEIGH_WAVES, jakes
from rrmzoo.channels.timeline import Timeline
from rrmzoo.units import from_db
from solvers.errors import InputError
from solvers.problems.beamforming import Beamforming
from solvers.problems.checks import check_size

_SECTOR = math.radians(60)
"""Users and paths lie within this angle of the array's broadside."""


def complex_normal(rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.complex128]:
    """Return independent CN(0, 1) values."""
    return rng.normal(0.0, math.sqrt(0.5), (*shape, 2)).view(np.complex128)[..., 0]


def _fading(rng: np.random.Generator, timeline: Timeline, shape: tuple[int, ...]) -> NDArray:
    """Return unit Rayleigh coefficients, shape (samples, *shape)."""
    if timeline.steps == 1:
        return complex_normal(rng, (timeline.samples, *shape))
    waves = np.broadcast_to(RAYLEIGH_WAVES, timeline.trajectories * math.prod(shape))
    paths = jakes(rng, waves, timeline.steps, timeline.doppler_hz)
    return timeline.flatten(np.moveaxis(paths.reshape(-1, *shape, timeline.steps), -1, 1))


def _steering(rng: np.random.Generator, timeline: Timeline, users: int, antennas: int) -> NDArray:
    """Return exp(j·π·m·sin θ) at each antenna m, for one angle θ a user and trajectory."""
    angle = rng.uniform(-_SECTOR, _SECTOR, (timeline.trajectories, users, 1))
    return timeline.hold(np.exp(1j * np.pi * np.sin(angle) * np.arange(antennas)))


def miso(
    rng: np.random.Generator,
    samples: int,
    *,
    users: int = 4,
    antennas: int = 4,
    snr_db: float = 10.0,
    path_loss_db: float = 0.0,
    antenna_correlation: float = 0.0,
    paths: int | None = None,
    doppler_hz: float | None = None,
    trajectory: int | None = None,
) -> Beamforming:
    """One station with a row of antennas half a wavelength apart, and users with one each.

    Args:
        snr_db: The budget over the noise. An antenna's mean power gain is 1 before path loss.
        path_loss_db: Each user loses a number of dB drawn uniformly between 0 and this.
        antenna_correlation: That of neighbouring antennas, from 0 to 1. It falls exponentially
            with their distance, and its phase follows the user's direction.
        paths: Each user's channel is this many plane waves, each with Rayleigh fading. Without
            it, each antenna fades on its own.
        doppler_hz: Puts the samples in time order, 1 ms apart: fixed users and Jakes fading.
        trajectory: Samples in time order before fresh users are drawn. Without it, all.
    """
    check_size((samples, users, antennas), "channel")
    if antenna_correlation > 1:
        raise InputError(f"antenna_correlation is from 0 to 1, not {antenna_correlation:g}.")
    if paths and antenna_correlation:
        raise InputError("paths sets the antennas' correlation; leave antenna_correlation out.")
    timeline = Timeline.of(samples, trajectory, doppler_hz)
    if paths:
        channel = np.zeros((samples, users, antennas), dtype=np.complex128)
        for _ in range(paths):
            channel += _fading(rng, timeline, (users, 1)) * _steering(
                rng, timeline, users, antennas
            )
        channel /= math.sqrt(paths)
    else:
        channel = _fading(rng, timeline, (users, antennas))
    if antenna_correlation:
        for antenna in range(1, antennas):
            channel[..., antenna] *= math.sqrt(1 - antenna_correlation**2)
            channel[..., antenna] += antenna_correlation * channel[..., antenna - 1]
        channel *= _steering(rng, timeline, users, antennas)
    if path_loss_db:
        loss_db = rng.uniform(0, path_loss_db, (timeline.trajectories, users, 1))
        channel *= timeline.hold(np.sqrt(from_db(-loss_db)))
    return Beamforming(channel, noise=from_db(-snr_db), max_power=1.0)
