"""The scenarios `single-link` and `ofdma`."""

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels.multipath import multipath_gains, tap_wave_pairs
from rrmzoo.channels.timeline import Timeline
from solvers.errors import InputError
from solvers.problems import OFDMA, SingleLink
from solvers.problems.checks import check_size

TRAJECTORY = 32
"""Samples in a trajectory of `single-link` and `ofdma`, unless set."""
DOPPLER_HZ = 40.0
_STILL_PAIR = np.array([[6, 20]])
_SINGLE_CELL = {"noise": 1e-9, "max_power": 1e-5}


def _single_cell_gain(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    trajectory: int,
    doppler_hz: float,
    pairs: NDArray,
    still: int,
) -> NDArray:
    """Return `still` samples on one (L, M) pair, and the rest on all of `pairs`."""
    check_size(shape)
    if still > shape[0]:
        raise InputError(f"still is {still}, which is more than the {shape[0]} samples.")
    stretches = []
    for samples, in_use in ((still, _STILL_PAIR), (shape[0] - still, pairs)):
        if samples:
            timeline = Timeline.of(samples, trajectory, doppler_hz)
            stretches.append(timeline.flatten(multipath_gains(rng, timeline, shape[1:], in_use)))
    return np.concatenate(stretches) if len(stretches) > 1 else stretches[0]


def single_link(
    rng: np.random.Generator,
    samples: int,
    *,
    subcarriers: int = 32,
    ber: float | None = 1e-9,
    trajectory: int = TRAJECTORY,
    doppler_hz: float = DOPPLER_HZ,
    k: int | None = None,
    unseen: bool = False,
    environment: int = 0,
    still: int = 0,
) -> SingleLink:
    """One OFDM link with Jakes multipath, in time order.

    Args:
        trajectory: Samples, 1 ms apart, before a fresh channel is drawn; 1 for independent ones.
        k: The non-stationarity factor: how many (L, M) pairs are in use. Without it, all 4,096.
        unseen: Draw from the pairs that `k` leaves out.
        environment: Picks the k pairs, whatever the seed.
        still: Samples at the start in which the user stays in one place, with L = 6 and M = 20.
    """
    pairs = tap_wave_pairs(k, unseen, environment)
    shape = (samples, subcarriers)
    gain = _single_cell_gain(rng, shape, trajectory, doppler_hz, pairs, still)
    return SingleLink(gain, ber=ber, **_SINGLE_CELL)


def ofdma(
    rng: np.random.Generator,
    samples: int,
    *,
    users: int = 4,
    subcarriers: int = 32,
    trajectory: int = TRAJECTORY,
    doppler_hz: float = DOPPLER_HZ,
    k: int | None = None,
    unseen: bool = False,
    environment: int = 0,
    still: int = 0,
) -> OFDMA:
    """One station whose users each have their own Jakes multipath, in time order.

    The options are those of `single_link`.
    """
    pairs = tap_wave_pairs(k, unseen, environment)
    shape = (samples, users, subcarriers)
    gain = _single_cell_gain(rng, shape, trajectory, doppler_hz, pairs, still)
    return OFDMA(gain, **_SINGLE_CELL)
