"""The scenarios that the presets are trained for.

Each is a function `(rng, samples, *, options)`. The command line builds its flags from them.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels import layouts
from rrmzoo.channels.fading import rayleigh_gains
from rrmzoo.channels.multipath import multipath_gains, tap_wave_pairs
from rrmzoo.channels.options import checked_option, option_types
from rrmzoo.channels.timeline import Timeline
from rrmzoo.channels.units import from_db, from_dbm
from solvers.errors import InputError
from solvers.problems import D2D, OFDMA, Interference, MultiCell, Problem, SingleLink
from solvers.problems.checks import check_size

TRAJECTORY = 32
"""Samples in a trajectory of `single-link` and `ofdma`, unless set."""
DOPPLER_HZ = 40.0
_STILL_PAIR = np.array([[6, 20]])
_SINGLE_CELL = {"noise": 1e-9, "max_power": 1e-5}
_CELLULAR = {"noise": from_dbm(-112), "max_power": 50.0}
_SPARSE_DIRECT_DB = (50.0, 65.0)
_SPARSE_WEAKER_DB = (25.0, 60.0)
_UNDERLAY_SIDES = (30.0, 70.0)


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


def _faded(rng: np.random.Generator, timeline: Timeline, mean: NDArray, fading: bool) -> NDArray:
    """Return each trajectory's `mean` gains at every sample, times unit Rayleigh fading."""
    if not fading:
        return timeline.hold(mean)
    return timeline.flatten(rayleigh_gains(rng, timeline, mean.shape[1:]) * mean[:, np.newaxis])


def rayleigh(
    rng: np.random.Generator,
    samples: int,
    *,
    links: int = 10,
    snr_db: float = 0.0,
    doppler_hz: float | None = None,
    trajectory: int | None = None,
) -> Interference:
    """Interfering links with independent unit Rayleigh gains.

    Args:
        snr_db: The budget over the noise.
        doppler_hz: Puts the samples in time order, 1 ms apart, with Jakes fading.
        trajectory: Samples in time order before a fresh channel is drawn. Without it, all.
    """
    check_size((samples, links, links))
    timeline = Timeline.of(samples, trajectory, doppler_hz)
    gain = timeline.flatten(rayleigh_gains(rng, timeline, (links, links)))
    return Interference(gain, noise=from_db(-snr_db), max_power=1.0)


def _with_beams(rng: np.random.Generator, snr_db: NDArray, in_beam: float) -> NDArray:
    """Redraw the direct SNRs. A cross link in a beam keeps its ratio to the receiver's own."""
    relative = snr_db - np.diagonal(snr_db, axis1=1, axis2=2)[..., np.newaxis]
    kept = (rng.random(snr_db.shape) < in_beam) | np.eye(snr_db.shape[1], dtype=bool)
    relative = np.where(kept, relative, -rng.uniform(*_SPARSE_WEAKER_DB, snr_db.shape))
    return relative + rng.uniform(*_SPARSE_DIRECT_DB, (*snr_db.shape[:2], 1))


def ad_hoc(
    rng: np.random.Generator,
    samples: int,
    *,
    links: int = 10,
    spacing: float = 70.0,
    min_distance: float = 5.0,
    max_distance: float = 50.0,
    reference_snr_db: float = 85.0,
    exponent: float = 3.5,
    shadowing_db: float = 4.0,
    fading: bool = True,
    sparse: bool = False,
    in_beam: float = 0.2,
    doppler_hz: float | None = None,
    trajectory: int | None = None,
) -> Interference:
    """Interfering links scattered over a square, with path loss, shadowing and fading.

    Args:
        spacing: The square's side over √links, in metres.
        min_distance: The shortest link, in metres.
        max_distance: The longest link, in metres.
        reference_snr_db: The SNR at 1 m.
        exponent: The path loss exponent.
        shadowing_db: The standard deviation of log-normal shadowing.
        sparse: Direct SNRs of 50 to 65 dB, with most cross links 25 to 60 dB weaker.
        in_beam: The fraction of cross links that `sparse` does not weaken.
        doppler_hz: Puts the samples in time order, 1 ms apart: a fixed layout and Jakes fading.
        trajectory: Samples in time order before a fresh layout is drawn. Without it, all.
    """
    check_size((samples, links, links))
    if min_distance > max_distance:
        raise InputError(f"min_distance {min_distance:g} is past max_distance {max_distance:g}.")
    if in_beam > 1:
        raise InputError(f"in_beam is a fraction from 0 to 1, not {in_beam:g}.")
    timeline = Timeline.of(samples, trajectory, doppler_hz)
    distance = layouts.ad_hoc_distances(
        rng, timeline.trajectories, links, spacing * math.sqrt(links), (min_distance, max_distance)
    )
    snr_db = rng.normal(reference_snr_db, shadowing_db, distance.shape)
    snr_db -= 10 * exponent * np.log10(distance)
    if sparse:
        snr_db = _with_beams(rng, snr_db, in_beam)
    gain = _faded(rng, timeline, from_db(snr_db - reference_snr_db), fading)
    return Interference(gain, noise=from_db(-reference_snr_db), max_power=1.0)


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
            return Interference(_faded(rng, timeline, mean, fading), **_CELLULAR)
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


def underlay(
    rng: np.random.Generator,
    samples: int,
    *,
    pairs: int = 2,
    channels: int = 2,
    side: float | None = None,
    objective: str = "rate",
    min_rate: float = 3.0,
    interference_limit_dbm: float = -55.0,
    max_power_dbm: float = 23.0,
    cellular_power_dbm: float = 23.0,
    circuit_power_dbm: float = 23.0,
    noise_dbm: float = -103.0,
) -> D2D:
    """Device-to-device pairs that share a square, and their channels, with cellular links.

    Args:
        side: The square's side in metres. Without it, each sample draws one from 30 to 70.
        objective: "rate", "efficiency" or "power".
        min_rate: The rate that each pair must get, in bit/s/Hz.
    """
    check_size((samples, 1 + pairs, 1 + pairs, channels))
    sides = rng.uniform(*_UNDERLAY_SIDES, samples) if side is None else np.full(samples, side)
    distance = layouts.underlay_distances(rng, sides, pairs, channels)
    return D2D(
        _faded(rng, Timeline(samples), 10**-3.453 * distance**-3.8, fading=True),
        noise=from_dbm(noise_dbm),
        max_power=from_dbm(max_power_dbm),
        cellular_power=from_dbm(cellular_power_dbm),
        interference_limit=from_dbm(interference_limit_dbm),
        min_rate=min_rate,
        circuit_power=from_dbm(circuit_power_dbm),
        objective=objective,
    )


SCENARIOS: dict[str, Callable[..., Problem]] = {
    "single-link": single_link,
    "ofdma": ofdma,
    "rayleigh": rayleigh,
    "ad-hoc": ad_hoc,
    "cellular": cellular,
    "underlay": underlay,
}


def generate(scenario: str, *, samples: int = 1000, seed: int = 0, **options: Any) -> Problem:
    """Return `samples` samples of a scenario in `SCENARIOS`. One seed gives one data set."""
    if scenario not in SCENARIOS:
        raise InputError(f"there is no scenario {scenario!r}; choose {', '.join(SCENARIOS)}.")
    types = option_types(SCENARIOS[scenario])
    for name, value in options.items():
        if name not in types:
            raise InputError(f"{scenario} has no option {name!r}; it takes {', '.join(types)}.")
        options[name] = checked_option(name, value, types[name])
    rng = np.random.default_rng(checked_option("seed", seed, (int,)))
    return SCENARIOS[scenario](rng, checked_option("samples", samples, (int,)), **options)
