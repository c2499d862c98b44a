"""Problems from the channel arrays of Sionna and DeepMIMO, neither of which is imported.

A link's antennas become one gain by the rule `antennas`:

- "mean": the mean of |h|² over its antenna pairs, which is the gain without beamforming;
- "sum": their sum, which is the maximum-ratio gain where one end has a single antenna;
- "first": the first antenna at each end.

Beamforming keeps the transmitter's antennas and their phases.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rrmzoo.files.arrangement import LINKS
from rrmzoo.files.keywords import builder, checked_keywords, kind_of
from rrmzoo.files.values import ANTENNA_RULES, link_gains, power_gain
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.checks import check_size, numeric
from solvers.support.options import checked_choice, checked_count

_TIME = 1
_POSITIONS = {
    "rx": 2,
    "user": 2,
    "tx": 3,
    "station": 3,
    "subcarrier": 4,
    "channel": 4,
    "antenna": 5,
}
"""Where a problem's axes are in links [batch, time, rx, tx, subcarrier, tx_ant]."""
_UNIT_ENERGY_TOLERANCE = 1e-3


def _links(h: NDArray, kind: type[Problem], rule: str) -> NDArray:
    """Turn h [..., rx_ant, tx_ant] into gains [...], or for beams into h [..., tx_ant]."""
    checked_choice("antennas", rule, ANTENNA_RULES)
    if h.dtype.kind != "c":
        raise InputError(f"the channel must be complex h, not values of type {h.dtype}.")
    check_size(h.shape, "the channel")
    if not kind.FORM.COMPLEX:
        return link_gains(h, 2, rule)
    if h.shape[-2] > 1 and rule != "first":
        raise InputError(
            f"each user has {h.shape[-2]} antennas, and {kind.NAME} takes one; combine them "
            'yourself, or pass antennas="first".'
        )
    return h[..., 0, :].astype(np.complex128)


def _problem(links: NDArray, kind: type[Problem], keywords: dict[str, Any]) -> Problem:
    """Build a problem from `links`. The axes that it lacks are samples, with time the fastest."""
    build, axes, _ = builder(kind)
    if unknown := set(axes) - set(_POSITIONS):
        raise InputError(f"a simulator's array has no axis {unknown.pop()} for {kind.NAME}.")
    own = [_POSITIONS[axis] for axis in axes]
    others = [axis for axis in range(links.ndim) if axis not in (_TIME, *own)]
    batch = links.transpose(*others, _TIME, *own).reshape(-1, *(links.shape[axis] for axis in own))
    return build(batch, **checked_keywords(kind, keywords))


def _check_path_loss(h: NDArray, kind: type[Problem]) -> None:
    """Refuse h [batch, time, rx, tx, ...] if a sample's several links all have unit energy."""
    ends = {2, 3} & {_POSITIONS.get(axis, 0) for axis in builder(kind)[1]}
    if math.prod(h.shape[axis] for axis in ends) == 1:
        return
    for batch in h:
        energy = power_gain(batch).mean(axis=(0, 3, 4, 5))
        if (np.abs(energy[energy > 0] - 1) > _UNIT_ENERGY_TOLERANCE).any():
            return
    if h.any():
        raise InputError(
            "every link has unit energy, so path loss is erased; ask Sionna for normalize=False "
            "(normalize_channel=False), or pass normalised=True if equal links are meant."
        )


def from_sionna(
    h: ArrayLike,
    problem: str | type[Problem],
    *,
    antennas: str = "mean",
    normalised: bool = False,
    **keywords: Any,
) -> Problem:
    """Return a problem from Sionna's frequency response.

    Every time step is a sample, and so is whatever the problem has no axis for: each link for
    SingleLink, each transmitter for OFDMA, each subcarrier for Interference, and each
    transmitter's subcarrier for Beamforming.

    Args:
        h: Complex, [batch, rx, rx_ant, tx, tx_ant, time, subcarrier]. `Paths.cfr` has no batch.
        normalised: Whether it is meant that every link has unit energy, and so no path loss.
        keywords: The problem's, written as for `rrmzoo.read`.
    """
    kind, array = kind_of(problem), numeric("h", h, "biufc")
    if array.dtype.kind != "c" and array.ndim == 7 and len(array) == 2:
        raise InputError(
            "h is a pair of real and imaginary parts, as Paths.cfr gives by default; ask it for "
            'out_type="numpy", which is complex.'
        )
    if array.ndim not in (6, 7) or not array.size:
        raise InputError(
            f"h has shape {array.shape}, but Sionna's is [batch, rx, rx_ant, tx, tx_ant, time, "
            "subcarrier], with or without the batch."
        )
    array = (array if array.ndim == 7 else array[np.newaxis]).transpose(0, 5, 1, 3, 6, 2, 4)
    links = _links(array, kind, antennas)
    if not normalised:
        _check_path_loss(array, kind)
    return _problem(links, kind, keywords)


def _one_user_a_station(rng: np.random.Generator, total: NDArray) -> NDArray:
    """Return groups (S, B) in which station b is the strongest for the user in column b.

    Args:
        total: Each user's gain from each station, shape (users, B).
    """
    cells = [
        rng.permutation(np.flatnonzero((total.argmax(axis=1) == station) & total.any(axis=1)))
        for station in range(total.shape[1])
    ]
    fewest = min(cells, key=len)
    if not len(fewest):
        raise InputError("a station is the strongest for no user, so it has no link; leave it out.")
    return np.stack([cell[: len(fewest)] for cell in cells], axis=1)


def _stations(channels: NDArray | Sequence[NDArray]) -> NDArray:
    """Return DeepMIMO's arrays as one, [user, time, station, subcarrier, rx_ant, tx_ant]."""
    array = numeric("channels", channels, "biufc")
    if not isinstance(channels, Sequence) and array.ndim in (4, 5):
        if array.ndim == 5 and array.shape[1] > max(array.shape[0], array.shape[2]):
            raise InputError(
                f"channels of shape {array.shape} may be several stations (pass list(channels)) "
                "or one station with a last axis of time (pass [channels])."
            )
        array = array[np.newaxis]
    if array.ndim not in (5, 6) or not array.size:
        raise InputError(
            f"channels has shape {array.shape}, but DeepMIMO's is [user, rx_ant, tx_ant, "
            "subcarrier], perhaps with a last axis of time, and a list has one array a station."
        )
    return (array if array.ndim == 6 else array[..., np.newaxis]).transpose(1, 5, 0, 4, 2, 3)


def from_deepmimo(
    channels: NDArray | Sequence[NDArray],
    problem: str | type[Problem],
    *,
    total_subcarriers: int | None = None,
    users: int | None = None,
    antennas: str = "mean",
    seed: int = 0,
    **keywords: Any,
) -> Problem:
    """Return a problem from DeepMIMO's frequency-domain channels. Samples are as in `from_sionna`.

    Interference pairs each station with a random user that hears it best, using no user twice.

    Args:
        channels: Complex, [user, rx_ant, tx_ant, subcarrier], perhaps with a last axis of time.
            A list has one array a station.
        total_subcarriers: The OFDM size, by which DeepMIMO divides |H|² and this multiplies it.
            It is required, since the array may hold only some of them.
        users: Users in a sample, grouped at random; those left over are dropped. Without it,
            all users form one sample. Not for SingleLink and Interference.
        keywords: The problem's, written as for `rrmzoo.read`.
    """
    kind, array = kind_of(problem), _stations(channels)
    links = _links(array, kind, antennas)
    if total_subcarriers is None:
        raise InputError(
            "pass total_subcarriers, DeepMIMO's ofdm.subcarriers (512 unless you set it): it "
            "divides |H|² by that number, however few subcarriers the array holds."
        )
    size = checked_count("total_subcarriers", total_subcarriers, array.shape[3])
    links *= math.sqrt(size) if kind.FORM.COMPLEX else size
    rng, axes = np.random.default_rng(checked_count("seed", seed, 0)), builder(kind)[1]
    if users is None and axes == LINKS:
        groups = _one_user_a_station(rng, links.sum(axis=(1, 3)))
    elif users is None:
        groups = np.arange(len(links))[np.newaxis]
    elif axes == LINKS or len(axes) == 1:
        raise InputError(f"users does not apply to {kind.NAME} problems; leave it out.")
    elif checked_count("users", users) > len(links):
        raise InputError(f"users is {users}, but the channels hold only {len(links)}.")
    else:
        groups = rng.permutation(len(links))[: len(links) // users * users].reshape(-1, users)
    return _problem(links[groups].swapaxes(1, 2), kind, keywords)
