"""The scenario `cellular`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels import layouts
from rrmzoo.channels.fading import faded
from rrmzoo.channels.multipath import multipath_gains, tap_wave_pairs
from rrmzoo.channels.timeline import Timeline
from rrmzoo.units import from_db, from_dbm
from solvers.errors import InputError
from solvers.problems import Interference, MultiCell
from solvers.problems.checks import check_size

_CELLULAR: dict[str, Any] = {"noise": from_dbm(-112), "max_power": 50.0}


def _macro_path_gain(distance: NDArray) -> NDArray:
    return from_db(-120.9) * (distance / 1000) ** -3.76


def cellular(
    rng: np.random.Generator,
    samples: int,
    *,
    stations: int = 2,
    users: int = 4,
    subcarriers: int = 16,
    links: int | None = None,
    fading: bool = True,
    doppler_hz: float | None = None,
    trajectory: int | None = None,
    k: int | None = None,
    unseen: bool = False,
    environment: int = 0,
) -> MultiCell | Interference:
    """Hexagonal cells with path loss and multipath; each user is served by the nearest site.

    Args:
        links: That many cells with one user each and one subcarrier, as an Interference problem.
        doppler_hz: Puts the samples in time order, 1 ms apart: a fixed layout and Jakes fading.
        trajectory: Samples in time order before a fresh layout is drawn. Without it, all.
        k: How many (L, M) pairs are in use; `unseen` and `environment` as in `single_link`.
    """
    shape = (users, stations, subcarriers)
    if links is not None:
        if any(
            size not in pair
            for size, pair in zip(shape, ((4, links), (2, links), (16, 1)), strict=True)
        ):
            raise InputError("links sets the users, stations and subcarriers; leave those out.")
        shape = (links, links, 1)
    check_size((samples, *shape))
    timeline = Timeline.of(samples, trajectory, doppler_hz)
    pairs = tap_wave_pairs(k, unseen, environment)
    if shape[1:] == (shape[0], 1):
        distance = layouts.one_user_cell_distances(rng, timeline.trajectories, shape[0])
        mean = _macro_path_gain(distance)
        if k is None or not fading:  # on one subcarrier, all the pairs together are Rayleigh
            return Interference(faded(rng, timeline, mean, fading), **_CELLULAR)
        gain = multipath_gains(rng, timeline, shape, pairs)[..., 0] * mean[:, np.newaxis]
        return Interference(timeline.flatten(gain), **_CELLULAR)
    distance = layouts.cellular_distances(rng, timeline.trajectories, users, stations)
    fades = (
        multipath_gains(rng, timeline, shape, pairs)
        if fading
        else np.ones((timeline.steps, *shape))
    )
    gain = timeline.flatten(fades * _macro_path_gain(distance)[:, np.newaxis, ..., np.newaxis])
    return MultiCell(gain, serving=timeline.hold(distance.argmin(axis=-1)), **_CELLULAR)
