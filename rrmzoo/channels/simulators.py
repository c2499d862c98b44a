"""Problems from the channel arrays of Sionna and DeepMIMO, neither of which is imported.

A link's antennas become one gain by the rule `antennas`:

- "mean": the mean of |h|² over its antenna pairs, which is the gain without beamforming;
- "sum": their sum, which is the maximum-ratio gain where one end has a single antenna;
- "first": the first antenna at each end.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rrmzoo.channels.fading import power_of
from rrmzoo.files.keywords import checked_keywords, kind_of
from solvers.errors import InputError
from solvers.problems import OFDMA, Interference, Problem, SingleLink
from solvers.problems.checks import check_size, numeric
from solvers.support.options import checked_choice, checked_count, optional_count

ANTENNA_RULES = ("mean", "sum", "first")


def _link_gains(h: NDArray, antenna_axes: tuple[int, int], rule: str) -> NDArray:
    checked_choice("antennas", rule, ANTENNA_RULES)
    if h.dtype.kind != "c":
        raise InputError(f"the channel must be complex h, not values of type {h.dtype}.")
    check_size(h.shape, "the channel")
    pairs = np.moveaxis(h, antenna_axes, (0, 1))
    pairs = pairs[:1, :1] if rule == "first" else pairs
    gain = np.zeros(pairs.shape[2:])
    for pair in np.ndindex(pairs.shape[:2]):
        gain += power_of(pairs[pair].astype(np.complex128))
    return gain / (pairs.shape[0] * pairs.shape[1]) if rule == "mean" else gain


def _problem(gain: NDArray, kind: type[Problem], keywords: dict[str, Any]) -> Problem:
    """Build a problem from gains [batch, time, rx, tx, subcarrier], with time running fastest."""
    _, _, receivers, transmitters, subcarriers = gain.shape
    if kind is SingleLink:
        gain = gain.transpose(0, 2, 3, 1, 4).reshape(-1, subcarriers)
    elif kind is OFDMA:
        gain = gain.transpose(0, 3, 1, 2, 4).reshape(-1, receivers, subcarriers)
    elif kind is Interference:
        gain = gain.transpose(0, 4, 1, 2, 3).reshape(-1, receivers, transmitters)
    else:
        gain = gain.reshape(-1, receivers, transmitters, subcarriers)
    return kind(gain, **checked_keywords(kind, keywords))


def from_sionna(
    h: ArrayLike, problem: str | type[Problem], *, antennas: str = "mean", **keywords: Any
) -> Problem:
    """Return a problem from Sionna's frequency response.

    Every time step is a sample, and so is whatever the problem has no axis for: each link for
    SingleLink, each transmitter for OFDMA and each subcarrier for Interference.

    Args:
        h: Complex, [batch, rx, rx_ant, tx, tx_ant, time, subcarrier]. `Paths.cfr` has no batch.
        keywords: The problem's, written as for `rrmzoo.read`.
    """
    array = numeric("h", h, "biufc")
    if array.ndim not in (6, 7) or not array.size:
        raise InputError(
            f"h has shape {array.shape}, but Sionna's is [batch, rx, rx_ant, tx, tx_ant, time, "
            'subcarrier]; from Paths.cfr, ask for out_type="numpy".'
        )
    gain = _link_gains(array if array.ndim == 7 else array[np.newaxis], (2, 4), antennas)
    return _problem(gain.transpose(0, 3, 1, 2, 4), kind_of(problem), keywords)


def _one_user_a_station(rng: np.random.Generator, gain: NDArray) -> NDArray:
    """Return groups (S, B) in which station b is the strongest for the user in column b."""
    total = gain.sum(axis=-1)
    cells = [
        rng.permutation(np.flatnonzero((total.argmax(axis=1) == station) & total.any(axis=1)))
        for station in range(total.shape[1])
    ]
    fewest = min(cells, key=len)
    if not len(fewest):
        raise InputError("a station is the strongest for no user, so it has no link; leave it out.")
    return np.stack([cell[: len(fewest)] for cell in cells], axis=1)


def from_deepmimo(
    channels: NDArray | Sequence[NDArray],
    problem: str | type[Problem],
    *,
    users: int | None = None,
    total_subcarriers: int | None = None,
    antennas: str = "mean",
    seed: int = 0,
    **keywords: Any,
) -> Problem:
    """Return a problem from DeepMIMO's frequency-domain channels.

    Interference pairs each station with a random user that hears it best, using no user twice.

    Args:
        channels: Complex, [user, rx_ant, tx_ant, subcarrier]; a list has one array a station.
        users: Users in a sample, grouped at random; those left over are dropped. Without it,
            all users form one sample. Not for SingleLink and Interference.
        total_subcarriers: The OFDM size, by which DeepMIMO divides |H|² and this multiplies it.
            Set it where only some of the subcarriers were computed.
        keywords: The problem's, written as for `rrmzoo.read`.
    """
    kind, array = kind_of(problem), numeric("channels", channels, "biufc")
    if array.ndim not in (4, 5) or not array.size:
        raise InputError(
            f"channels has shape {array.shape}, but DeepMIMO's is [user, rx_ant, tx_ant, "
            "subcarrier], one array a station."
        )
    size = optional_count("total_subcarriers", total_subcarriers)
    gain = _link_gains(array if array.ndim == 5 else array[np.newaxis], (2, 3), antennas)
    gain = gain.swapaxes(0, 1) * (size or gain.shape[-1])
    rng = np.random.default_rng(checked_count("seed", seed, 0))
    if users is None:
        groups = _one_user_a_station(rng, gain) if kind is Interference else np.arange(len(gain))
    elif kind in (SingleLink, Interference):
        raise InputError(f"users does not apply to {kind.NAME} problems; leave it out.")
    elif checked_count("users", users) > len(gain):
        raise InputError(f"users is {users}, but the channels hold only {len(gain)}.")
    else:
        groups = rng.permutation(len(gain))[: len(gain) // users * users].reshape(-1, users)
    return _problem(gain[np.atleast_2d(groups)][:, np.newaxis], kind, keywords)
