"""Jumps out of the local optima at which pricing stops.

There, stations keep sharing subcarriers that some of them should leave. A jump switches a station
off, on, or on alone, and lets the others respond. Given the multipliers λ the subcarriers are
independent (Yu and Lui, 2006), so one trial jumps on all of them, and each keeps what it gains.
With few or flat subcarriers λ moves too far for that, and kicks on part of the band take over.
"""

import numpy as np

from solvers.multicell.kernels.cells import (
    BEST,
    CLIMBED,
    GAIN,
    NET_RATE,
    NOW,
    PROPOSED,
    WEIGHT,
    Cells,
    copy,
    copy_where,
    inlined,
    measure,
    refresh,
)
from solvers.multicell.kernels.pricing import BALANCE, KEEP_MULTIPLIER, KEEP_USERS, climb, sweep
from solvers.support.compiling import kernel

OFF, ON, ALONE = np.arange(3)
PROGRESS = 1 + 1e-6
"""The factor by which a sum rate must grow to count as better."""
ROUGH, _KICKED = 2e-5, 3e-4
"""The relative change in the sum rate at which a climb stops, after a jump and after a kick."""
_MOST_SWEEPS, _MOST_JUMPS = 30, 14
_RATE_SO_FAR = PROPOSED + 1
"""The row of `stations` that holds the NET_RATE of PROPOSED."""


@kernel
def _random(seed: int, count: int) -> np.int64:
    """Return a number below `count` that looks unrelated to `seed`."""
    mixed = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.int64((mixed >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))


@kernel
def switch(cells: Cells, b: int, move: int, start: int, width: int, seed: int) -> None:
    """Make a move of station `b` in NOW, on `width` subcarriers from `start`, wrapping round."""
    users, first, last = cells.users, cells.first[b], cells.first[b + 1]
    for step in range(width if last > first else 0):
        n = start + step - (cells.subcarriers if start + step >= cells.subcarriers else 0)
        for u in range(0 if move == ALONE else first, users.shape[1] if move == ALONE else last):
            users[NOW, u, n] = 0
        if move != OFF:
            chosen = first + _random(seed * cells.subcarriers + n, last - first)
            low, high = (chosen, chosen + 1) if cells.exclusive else (first, last)
            for u in range(low, high):
                users[NOW, u, n] = 1 / (cells.subcarriers * (high - low))
                users[NOW + 1, u, n] = users[WEIGHT, u, 0]


@kernel
def improve(cells: Cells, best: float, last: int, last_way: int, tolerance: float) -> float:
    """Climb from NOW, make the result BEST if it beats `best`, and return the better value."""
    refresh(cells)
    value = climb(cells, last, last_way, tolerance, min(_MOST_SWEEPS, cells.sweeps[0]))
    if value > best * PROGRESS:
        copy(cells, CLIMBED, BEST)
        return value
    return best


@inlined
def _propose(cells: Cells, turn: int, jumps: int) -> float:
    """Set PROPOSED to BEST after the jumps that pay, and return the largest subcarrier's GAIN."""
    rows, count, top = cells.stations, len(cells.prices), 0.0
    copy(cells, BEST, PROPOSED)
    for jump in range(turn - 1, turn + jumps):
        copy(cells, PROPOSED, NOW)
        b = jump % count
        if jump >= turn:
            switch(cells, b, jump // count % 3, np.int64(0), cells.subcarriers, jump)
        refresh(cells)
        for _ in range(2 if jump >= turn else 0):
            sweep(cells, b, KEEP_MULTIPLIER, KEEP_MULTIPLIER, 0.0)
        measure(cells)
        for n in range(cells.subcarriers):
            if jump < turn:
                rows[_RATE_SO_FAR, 0, n], rows[GAIN, 0, n] = rows[NET_RATE, 0, n], 0
            rows[NET_RATE, 0, n] -= rows[_RATE_SO_FAR, 0, n] + rows[GAIN, 0, n]
            rows[GAIN, 0, n] += max(rows[NET_RATE, 0, n], 0)
            top = max(top, rows[GAIN, 0, n])
        copy_where(cells, NOW, PROPOSED, NET_RATE, 0.0)
    return top


@inlined
def _jump(cells: Cells, best: float, turn: int, jumps: int) -> float:
    """Try some jumps on every subcarrier, and return the sum rate of BEST."""
    top, before = _propose(cells, turn, jumps), best
    # Many jumps at once move the multipliers, so fall back on the most promising few.
    for share in (0.0, 0.5, 0.999):
        if best == before and top > ROUGH * best:
            copy(cells, BEST, NOW)
            copy_where(cells, PROPOSED, NOW, GAIN, share * top)
            best = improve(cells, best, turn % len(cells.prices), BALANCE, ROUGH)
    return best


@inlined
def _kick(cells: Cells, best: float, turn: int) -> float:
    """Try a random move on a random part of the band, and return the sum rate of BEST."""
    seed, subcarriers = 8 * turn, cells.subcarriers
    b, start = _random(seed, len(cells.prices)), _random(seed + 1, subcarriers)
    width = 1 + _random(seed + 2, max(subcarriers >> _random(seed + 3, np.int64(4)), 1))
    draw, sent = _random(seed + 4, np.int64(8)), 0.0
    copy(cells, BEST, NOW)
    for u in range(cells.first[b], cells.first[b + 1]):
        sent += cells.users[NOW, u, start]
    # Where a subcarrier has one user, switching on a station that is on tries another user.
    move = OFF if sent * subcarriers > 0.1 and (draw & 1 or not cells.exclusive) else ON
    switch(cells, b, ALONE if draw < 2 else move, start, width, turn)
    return improve(cells, best, b, KEEP_USERS, _KICKED)


@inlined
def explore(cells: Cells, best: float, reserve: int) -> float:
    """Jump while that pays, then kick, until `reserve` sweeps are left. Return BEST's sum rate."""
    moves, in_vain, turn = 3 * len(cells.prices), 0, np.int64(0)
    while cells.sweeps[0] > reserve and not cells.stop[0]:
        if in_vain < moves and cells.subcarriers > 1:
            jumps = min(moves, _MOST_JUMPS, max((cells.sweeps[0] - reserve) // 4, 1))
            before, best = best, _jump(cells, best, turn, jumps)
            turn, in_vain = turn + jumps, 0 if best > before * (1 + ROUGH) else in_vain + jumps
        else:
            turn, best = turn + 1, _kick(cells, best, turn)
    return best
