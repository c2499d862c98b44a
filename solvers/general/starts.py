"""Where the general search starts: sixteen allocations a round, the same plan for every sample.

A start is a table of sources and factors. Source i, of n = M·K powers, is the leader's power i;
n + i is that power's ceiling; 2n + i is all that the leader's link spends on its channels.
"""

import functools
import itertools

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.support.lanes import WIDTH

_QUIET = 0.03
"""The level of the last five fresh starts of a round, for objectives that count power."""
_ONE_CHANNEL = ("join", "replace", "displace", "leave", "join")
_CHANNELS = ("take", "swap", "trade", "move", "redeal", "mix", "join", "replace", "move")


def _pattern(rng: np.random.Generator, turn: int, links: int, channels: int) -> FloatArray:
    """Return which powers (M, K) are on in a fresh start. Small problems get every pattern."""
    if channels == 1:
        on = rng.random((1, links)) < links ** -rng.random()
        return np.maximum(on, np.arange(links) == turn % links).astype(float)
    if links * channels < WIDTH and (2**channels - 1) ** links < WIDTH:
        subsets = list(itertools.product((1.0, 0.0), repeat=channels))[:-1]
        patterns = list(itertools.product(subsets, repeat=links))
        return np.transpose(patterns[-turn % len(patterns)])
    liking = rng.random((channels, links))
    return 1.0 * (liking >= np.minimum(liking.max(axis=0), 0.5 + rng.random()))


def _change(rng: np.random.Generator, kind: str, own: NDArray) -> tuple[NDArray, FloatArray]:
    """Return the sources and factors (M, K) of the leader with one change."""
    channels, links = own.shape
    source, factor = own.copy(), np.ones(own.shape)
    link, rival = np.resize(rng.permutation(links), 2)
    here, there = np.resize(rng.permutation(channels), 2)
    on = own + own.size * (2 if channels > 1 and rng.random() < 0.7 else 1)
    some = rng.random(links)
    match kind:
        case "take":  # a link takes a channel for itself
            factor[here] = 0.0
        case "displace":  # a link joins a channel, and some others leave it
            factor[here] = some > 0.3
        case "move":  # a link moves all its power to one channel
            factor[:, link] = 0.0
        case "replace":
            factor[there, rival] = 0.0
        case "leave":
            factor[here, link] = 0.0
        case "swap" | "mix":  # all the links, or half of them, swap two channels
            moved = some < (1.0 if kind == "swap" else 0.5)
            source[here, moved], source[there, moved] = own[there, moved], own[here, moved]
        case "trade":  # two links shift their channels in opposite directions
            source[:, link] = np.roll(own[:, link], here - there)
            source[:, rival] = np.roll(own[:, rival], there - here)
        case "redeal":
            source[here], factor[here] = on[here], some < 0.5
    if kind in ("join", "take", "displace", "move", "replace"):
        source[here, link], factor[here, link] = on[here, link], 1.0
    return source, factor


@functools.lru_cache(maxsize=256)
def _table(links: int, channels: int, number: int, fresh: bool) -> tuple[NDArray, FloatArray]:
    """Return one round's sources and factors, each (n, 16). Lane 0 is the leader itself."""
    rng, own = np.random.default_rng(number), np.arange(links * channels).reshape(channels, links)
    kinds = _ONE_CHANNEL if channels == 1 else _CHANNELS
    lanes = [(own, np.ones(own.shape))]
    for turn in range(number * (WIDTH - 1), (number + 1) * (WIDTH - 1)):
        if fresh:
            on = _pattern(rng, turn, links, channels)
            level = _QUIET if turn % (WIDTH - 1) > 9 else 1.0
            lanes.append((own + own.size, level * on / np.maximum(on.sum(axis=0), 1.0)))
        else:
            lanes.append(_change(rng, kinds[turn % len(kinds)], own))
    sources, factors = (np.stack(part, axis=-1) for part in zip(*lanes, strict=True))
    return sources.reshape(-1, WIDTH), factors.reshape(-1, WIDTH)


def starts(
    leader: FloatArray, ceiling: FloatArray, links: int, number: int, fresh: bool
) -> FloatArray:
    """Return the starts (S, n, 16) of round `number`: `fresh` ones, or changes to the leader."""
    channels = leader.shape[1] // links
    source, factor = _table(links, channels, number, fresh)
    spent = leader.reshape(-1, channels, links).sum(axis=1)
    return np.concatenate([leader, ceiling, *[spent] * channels], axis=1)[:, source] * factor
