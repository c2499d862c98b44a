"""The search of one sample after another: simple rules as starts, then jumps, then a polish."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.multicell.kernels.cells import (
    BEST,
    CAP,
    CLIMBED,
    DIRECT,
    HUGE,
    NOW,
    WEIGHT,
    Cells,
    copy,
    inlined,
    measure,
    refresh,
)
from solvers.multicell.kernels.jumps import ALONE, ROUGH, explore, improve, switch
from solvers.multicell.kernels.pricing import BALANCE, anneal, climb, respond
from solvers.multicell.kernels.scheduling import schedule
from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, load, log1p, maximum, minimum, spread, total

_FINE = 1e-7
_SPENT = 1 - 1e-5
"""A budget that is spent this far in float32 is spent exactly in float64."""


class Downlinks(NamedTuple):
    """A batch of samples, as both kinds of cells can be written. All are contiguous."""

    snr: NDArray  # (S, U, B, N), at full budget
    serving: NDArray  # (S, U), whole numbers
    weights: NDArray  # (S, U)
    shares: NDArray  # (S, U): the share of the time for which a user's power is sent
    caps: NDArray  # (S, U): the highest SINR that counts


@kernel
def _load(cells: Cells, batch: Downlinks, s: int, order: NDArray) -> None:
    """Copy sample `s` into `cells`; `order` becomes the users' numbers, sorted by cell."""
    _, users, stations, subcarriers = batch.snr.shape
    placed, heaviest = 0, 1e-300
    for b in range(stations):
        for u in range(users):
            if batch.serving[s, u] == b:
                order[placed], heaviest = u, max(heaviest, batch.weights[s, u])
                placed += 1
        cells.first[b + 1], cells.stations[NOW, b, 0] = placed, 1
    for row in range(users):
        u = order[row]
        for b in range(stations):
            for n in range(subcarriers):
                cells.cross[row, b, n] = batch.snr[s, u, b, n]
        own, share = batch.serving[s, u], max(batch.shares[s, u], 1e-300)
        for n in range(subcarriers):
            cells.users[DIRECT, row, n] = min(batch.snr[s, u, own, n] / share, 1e-3 * HUGE)
            cells.cross[row, own, n] = 0
        cells.users[WEIGHT, row, 0] = batch.weights[s, u] / heaviest
        cells.users[CAP, row, 0] = min(batch.caps[s, u], HUGE)


@kernel
def _spread_evenly(cells: Cells, only: int) -> None:
    """Set NOW to equal power, split by weight: at every station, or else at station `only`."""
    users = cells.users
    for b in range(len(cells.prices)):
        whole = 1e-300
        for u in range(cells.first[b], cells.first[b + 1]):
            whole += users[WEIGHT, u, 0] * cells.subcarriers
        for u in range(cells.first[b], cells.first[b + 1]):
            weight = users[WEIGHT, u, 0]
            for n in range(cells.subcarriers):
                users[NOW, u, n] = weight / whole if only < 0 or only == b else 0
                users[NOW + 1, u, n] = weight
    refresh(cells)


@kernel
def _record(cells: Cells, best: float) -> float:
    """Schedule NOW at its own powers, make it BEST if it beats `best`, and return the better."""
    for b in range(len(cells.prices) if cells.exclusive else 0):
        schedule(cells, b)
    value = measure(cells)
    if value > best:
        copy(cells, NOW, BEST)
    return max(value, best)


@kernel
def _alone_bound(cells: Cells, b: int) -> float:
    """Return what station `b` would get alone, with its whole budget on every subcarrier."""
    users, bound = cells.users, 0.0
    for at in range(0, users.shape[2], WIDTH):
        rates = spread(0)
        for u in range(cells.first[b], cells.first[b + 1]):
            sinr = minimum(load(users, (DIRECT, u, at)), users[CAP, u, 0])
            rate = log1p(sinr) * users[WEIGHT, u, 0]
            rates = maximum(rate, rates) if cells.exclusive else rate + rates
        bound += total(rates)
    return bound


@inlined
def _start(cells: Cells, best: float, reuse: bool) -> float:
    """Start from equal power, each station alone and, with `reuse`, one station a subcarrier."""
    count = len(cells.prices)
    _spread_evenly(cells, np.int64(-1))
    best = _record(cells, best)
    anneal(cells)
    best = improve(cells, best, count - 1, BALANCE, ROUGH)
    for b in range(count):
        if _alone_bound(cells, b) > best:
            _spread_evenly(cells, b)
            best = _record(cells, best)
            for _ in range(4 if cells.exclusive else 1):
                respond(cells, b, BALANCE, 0.0)
                best = _record(cells, best)
    if reuse and count > 1:
        copy(cells, BEST, NOW)
        for n in range(cells.subcarriers):
            switch(cells, n % count, ALONE, n, np.int64(1), n)
        best = improve(cells, best, count - 1, BALANCE, ROUGH)
    return best


@kernel
def search_batch(
    cells: Cells, batch: Downlinks, order: NDArray, fraction: NDArray, sweeps: NDArray
) -> None:
    """Improve `fraction` (S, U, N) in place, in about `sweeps` (S,) sweeps a sample.

    A sample whose fractions are all zero has no start of its own.
    """
    users, subcarriers, last = cells.users, cells.subcarriers, len(cells.prices) - 1
    for s in range(len(fraction)):
        _load(cells, batch, s, order)
        cells.sweeps[0], reserve, best, given = sweeps[s], sweeps[s] // 16, -1.0, 0.0
        for row in range(len(order)):
            for n in range(subcarriers):
                users[NOW, row, n] = fraction[s, order[row], n] * batch.shares[s, order[row]]
                users[NOW + 1, row, n] = users[WEIGHT, row, 0]
                given += users[NOW, row, n]
        if given > 0:
            refresh(cells)
            best = improve(cells, _record(cells, best), last, BALANCE, ROUGH)
        best = explore(cells, _start(cells, best, given > 0), reserve)
        if reserve > 0:
            copy(cells, BEST, NOW)
            refresh(cells)
            if climb(cells, last, BALANCE, _FINE, 2 * reserve) >= best:
                copy(cells, CLIMBED, BEST)
        for b in range(last + 1):
            spent = 0.0
            for row in range(cells.first[b], cells.first[b + 1]):
                for n in range(subcarriers):
                    spent += users[BEST, row, n]
            for row in range(cells.first[b], cells.first[b + 1]):
                u = order[row]
                scale = (spent if spent > _SPENT else 1.0) * max(batch.shares[s, u], 1e-300)
                for n in range(subcarriers):
                    fraction[s, u, n] = users[BEST, row, n] / scale
