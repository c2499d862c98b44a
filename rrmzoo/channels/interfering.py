"""The scenarios `rayleigh` and `ad-hoc`."""

import math

import numpy as np
from numpy.typing import NDArray

from rrmzoo.channels import layouts
from rrmzoo.channels.fading import faded, rayleigh_gains
from rrmzoo.channels.timeline import Timeline
from rrmzoo.units import from_db
from solvers.arrays import as_real
from solvers.errors import InputError
from solvers.problems import Interference, SparseInterference
from solvers.problems.checks import check_size
from solvers.problems.neighbour_lists import Lists, from_positions

_SPARSE_DIRECT_DB = (50.0, 65.0)
_SPARSE_WEAKER_DB = (25.0, 60.0)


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


def _nearest(positions: tuple[NDArray, NDArray], exponent: float, keep: int) -> Lists:
    """Return each layout's lists, with the path loss alone and a gain of 1 within 1 m."""
    lists = [
        from_positions(tx, rx, lambda metres: np.maximum(metres, 1.0) ** -exponent, keep)
        for tx, rx in zip(*map(as_real, positions), strict=True)
    ]
    return Lists(*map(np.stack, zip(*lists, strict=True)))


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
    keep: int | None = None,
    doppler_hz: float | None = None,
    trajectory: int | None = None,
) -> Interference | SparseInterference:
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
        keep: Gives a SparseInterference, of any size, with this many gains to each receiver: its
            own and those of the nearest transmitters. The others count with their mean gain.
        doppler_hz: Puts the samples in time order, 1 ms apart: a fixed layout and Jakes fading.
        trajectory: Samples in time order before a fresh layout is drawn. Without it, all.
    """
    check_size((samples, links, min(keep or links, links)))
    if sparse and keep:
        raise InputError("sparse's beams reach any distance, so it does not go with keep.")
    if min_distance > max_distance:
        raise InputError(f"min_distance {min_distance:g} is past max_distance {max_distance:g}.")
    if in_beam > 1:
        raise InputError(f"in_beam is a fraction from 0 to 1, not {in_beam:g}.")
    timeline = Timeline.of(samples, trajectory, doppler_hz)
    layout = timeline.trajectories, links, spacing * math.sqrt(links), (min_distance, max_distance)
    noise = from_db(-reference_snr_db)
    if keep:
        gain, neighbours, far_gain = _nearest(
            layouts.ad_hoc_positions(rng, *layout), exponent, keep
        )
        gain *= from_db(rng.normal(0.0, shadowing_db, gain.shape))
        far_gain *= math.exp(0.5 * math.log(from_db(shadowing_db)) ** 2)  # the log-normal's mean
        return SparseInterference(
            faded(rng, timeline, gain, fading),
            timeline.hold(neighbours),
            noise=noise,
            max_power=1.0,
            far_gain=timeline.hold(far_gain),
        )
    distance = layouts.ad_hoc_distances(rng, *layout)
    snr_db = rng.normal(reference_snr_db, shadowing_db, distance.shape)
    snr_db -= 10 * exponent * np.log10(distance)
    if sparse:
        snr_db = _with_beams(rng, snr_db, in_beam)
    gain = faded(rng, timeline, from_db(snr_db - reference_snr_db), fading)
    return Interference(gain, noise=noise, max_power=1.0)
