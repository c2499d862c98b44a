"""Where transmitters and receivers stand. A position is x + jy, and a distance is in metres."""

import math

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray

CELL_RADIUS = 1000.0
NEAREST_USER = 35.0
SITE_SPACING = math.sqrt(3) * CELL_RADIUS
UNDERLAY_REACH = 7.5


def _in_square(rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray:
    return rng.random(shape) + 1j * rng.random(shape)


def _around(rng: np.random.Generator, radius: NDArray) -> NDArray:
    return radius * np.exp(2j * np.pi * rng.random(radius.shape))


def _distances(receivers: NDArray, transmitters: NDArray) -> FloatArray:
    """Return [sample, receiver, transmitter, ...] distances of at least 1 m."""
    return np.maximum(np.abs(receivers[:, :, np.newaxis] - transmitters[:, np.newaxis]), 1.0)


def ad_hoc_positions(
    rng: np.random.Generator, count: int, links: int, side: float, reach: tuple[float, float]
) -> tuple[NDArray, NDArray]:
    """Return transmitters (count, K) in a square, and receivers, uniformly far within `reach`."""
    transmitters = side * _in_square(rng, (count, links))
    return transmitters, transmitters + _around(rng, rng.uniform(*reach, (count, links)))


def ad_hoc_distances(
    rng: np.random.Generator, count: int, links: int, side: float, reach: tuple[float, float]
) -> FloatArray:
    """Return the (count, K, K) distances of `ad_hoc_positions`."""
    transmitters, receivers = ad_hoc_positions(rng, count, links, side, reach)
    return _distances(receivers, transmitters)


def hexagonal_sites(stations: int) -> NDArray:
    """Return the points of a hexagonal grid that lie nearest to the first, ring by ring."""
    rings = math.isqrt(stations) + 1
    steps = np.arange(-rings, rings + 1)
    grid = (steps[:, np.newaxis] + steps * np.exp(1j * np.pi / 3)).ravel()
    order = np.lexsort((np.angle(grid).round(9) % (2 * np.pi), np.abs(grid).round(9)))
    return SITE_SPACING * grid[order[:stations]]


def _in_cell(rng: np.random.Generator, shape: tuple[int, ...]) -> NDArray:
    return _around(rng, np.sqrt(rng.uniform(NEAREST_USER**2, CELL_RADIUS**2, shape)))


def cellular_distances(
    rng: np.random.Generator, count: int, users: int, stations: int
) -> FloatArray:
    """Return (count, U, B) distances, each user within reach of a site picked at random."""
    sites = hexagonal_sites(stations)
    positions = sites[rng.integers(stations, size=(count, users))] + _in_cell(rng, (count, users))
    return _distances(positions, sites[np.newaxis])


def one_user_cell_distances(rng: np.random.Generator, count: int, cells: int) -> FloatArray:
    """Return (count, K, K) distances in which site k is the nearest to user k."""
    sites = hexagonal_sites(cells)
    distance = np.empty((count * cells, cells))
    pending = np.arange(count * cells)
    while len(pending):
        home = pending % cells
        positions = sites[home] + _in_cell(rng, home.shape)
        drawn = _distances(positions[np.newaxis], sites[np.newaxis])[0]
        distance[pending] = drawn
        pending = pending[drawn.argmin(axis=1) != home]
    return distance.reshape(count, cells, cells)


def underlay_distances(
    rng: np.random.Generator, sides: FloatArray, pairs: int, channels: int
) -> FloatArray:
    """Return (S, 1+K, 1+K, M) distances in squares of the given sides, shape (S,).

    The pairs stand in one place for all channels; each channel has its own cellular link.
    """
    side = sides[:, np.newaxis]
    shape = (len(sides), channels + pairs)
    receivers = side * _in_square(rng, shape)
    moved = receivers + UNDERLAY_REACH * (2 * _in_square(rng, shape) - (1 + 1j))
    transmitters = moved.real.clip(0, side) + 1j * moved.imag.clip(0, side)
    link = np.empty((1 + pairs, channels), dtype=np.intp)
    link[0] = np.arange(channels)
    link[1:] = channels + np.arange(pairs)[:, np.newaxis]
    return _distances(receivers[:, link], transmitters[:, link])
