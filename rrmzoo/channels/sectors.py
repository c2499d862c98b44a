"""The scenario `sectors`: the downlink of 3GPP's urban macro cells ("case 1")."""

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels import layouts
from rrmzoo.channels.multipath import vehicular_gains
from rrmzoo.channels.timeline import Timeline
from rrmzoo.units import from_db, from_dbm
from solvers.problems.checks import check_size
from solvers.problems.multi_cell_ofdma import MultiCellOFDMA

_SITE_SPACING = 500.0
_BORESIGHTS = np.exp(2j * np.pi * np.arange(3) / 3)
_BANDWIDTH_HZ = 10e6
_NOISE_DBM_PER_HZ = -174 + 9
"""Thermal noise and a handset's noise figure."""
_ANTENNA_DBI, _WALLS_DB, _SHADOWING_DB = 14.0, 20.0, 8.0


def _gains_db(rng: np.random.Generator, sites: NDArray, count: int) -> NDArray:
    """Return the mean gains in dB, shape (count, 3·sites), of users uniform over the hexagons."""
    # A hexagon is three rhombi, each spanned by two corners that are 120° apart.
    corner = _SITE_SPACING / np.sqrt(3) * 1j * rng.choice(_BORESIGHTS, count)
    place = corner * (rng.random(count) + rng.random(count) * _BORESIGHTS[1])
    offset = (rng.choice(sites, count) + place)[:, np.newaxis] - sites
    distance = np.maximum(np.abs(offset), layouts.NEAREST_USER)
    loss = 128.1 + 37.6 * np.log10(distance / 1000) + _WALLS_DB
    loss += rng.normal(0, _SHADOWING_DB, loss.shape)  # the sectors of a site share it
    degrees = np.angle(offset[..., np.newaxis] / _BORESIGHTS, deg=True)
    pattern = _ANTENNA_DBI - np.minimum(12 * (degrees / 70) ** 2, 20)
    return (pattern - loss[..., np.newaxis]).reshape(count, -1)


def _drop(rng: np.random.Generator, sites: NDArray, users: int) -> NDArray:
    """Return mean gains (B·users, B), sorted by sector; users come until each sector is full."""
    count = 3 * len(sites)
    gains_db = np.empty((0, count))
    while np.bincount(best := gains_db.argmax(axis=1), minlength=count).min() < users:
        gains_db = np.concatenate([gains_db, _gains_db(rng, sites, 2 * count * users)])
    first = np.searchsorted(np.sort(best), np.arange(count))
    kept = np.argsort(best, kind="stable")[first[:, np.newaxis] + np.arange(users)]
    return from_db(gains_db[kept.ravel()])


def sectors(
    rng: np.random.Generator,
    samples: int,
    *,
    sites: int = 7,
    users_per_sector: int = 10,
    subcarriers: int = 17,
    doppler_hz: float | None = None,
    trajectory: int | None = None,
) -> MultiCellOFDMA:
    """Sites 500 m apart with three sectors each; a user's strongest sector serves it.

    Args:
        subcarriers: The subbands that share 10 MHz.
        doppler_hz: Puts the samples in time order, 1 ms apart: a fixed layout and Jakes fading.
        trajectory: Samples in time order before a fresh layout is drawn. Without it, all.
    """
    links = (3 * sites * users_per_sector, 3 * sites)
    check_size((samples, *links, subcarriers))
    timeline = Timeline.of(samples, trajectory, doppler_hz)
    places = layouts.hexagonal_sites(sites) * (_SITE_SPACING / layouts.SITE_SPACING)
    mean = np.stack([_drop(rng, places, users_per_sector) for _ in range(timeline.trajectories)])
    spacing_hz = _BANDWIDTH_HZ / subcarriers
    fades = vehicular_gains(rng, timeline, links, spacing_hz * np.arange(subcarriers))
    return MultiCellOFDMA(
        timeline.flatten(fades * mean[:, np.newaxis, ..., np.newaxis]),
        noise=from_dbm(_NOISE_DBM_PER_HZ) * spacing_hz,
        max_power=from_dbm(46),
        serving=np.arange(links[0]) // users_per_sector,
        max_rate=7.4,
    )
