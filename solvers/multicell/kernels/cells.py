"""One sample of cells that share subcarriers, in float32 and in nats, 16 subcarriers at a time.

Station b spends the fraction p[u, n] of its budget on its user u and subcarrier n, and sends
P[b, n] = Σ_u p[u, n] there. The kernels maximise

    Σ_u w[u] Σ_n ln(1 + min(direct[u, n]·p[u, n] / D[u, n], cap[u])),   with Σ_n P[b, n] ≤ 1,

where D[u, n] = 1 + Σ_b cross[u, b, n]·P[b, n] is noise plus interference, over noise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.support.compiling import compiler, kernel
from solvers.support.lanes import WIDTH, load, log1p, minimum, spread, store, total, where
from solvers.support.price_kernel import interference_price

ROWS = 14
NOW, CLIMBED, PROPOSED, BEST = np.arange(0, 8, 2)
"""Four allocations. In `users`, a row holds p, and the next the weights that set its prices.

In `stations`, the same row holds the multipliers λ of the budgets, at subcarrier 0.
"""
DIRECT, WEIGHT, CAP, DISTURBANCE, FLOOR, SPARE = range(8, ROWS)
"""Further rows of `users`. WEIGHT and CAP are kept at subcarrier 0. FLOOR is D/direct."""
SENT, PRICE, LAST_PRICE = range(8, 11)
"""Further rows of `stations`: P, and the rate that other cells lose to one more unit of it."""
NET_RATE, GAIN, HELD = np.arange(11, ROWS)
"""Rows of `stations` that describe a whole subcarrier, and are kept at station 0."""
HUGE = 1e30
"""Stands for infinity, as the floor of a subcarrier that a user cannot hear."""

inlined = compiler(_nrt=False, inline="always")
"""For a step with one caller. Numba optimises all that a kernel calls again, which takes long."""


class Cells(NamedTuple):
    """One sample and its work space. Subcarriers are padded with zeros to whole lanes."""

    cross: NDArray  # (U, B, N), zero at a user's own station
    users: NDArray  # (ROWS, U, N), sorted by cell
    stations: NDArray  # (ROWS, B, N)
    prices: NDArray  # (B, B, N): [b, c] is the rate that cell c loses to a unit of b's power
    first: NDArray  # (B + 1,): station b serves the users from first[b] up to first[b + 1]
    sweeps: NDArray  # (1,): how many more times every station may respond
    stop: NDArray  # (1,): set once the job is interrupted
    subcarriers: int
    exclusive: bool  # whether a subcarrier has only one user in each cell


@kernel
def send(cells: Cells, b: int) -> None:
    """Set P for station `b`."""
    for at in range(0, cells.cross.shape[2], WIDTH):
        sent = spread(0)
        for u in range(cells.first[b], cells.first[b + 1]):
            sent += load(cells.users, (NOW, u, at))
        store(cells.stations, (SENT, b, at), sent)


@kernel
def hear(cells: Cells, first: int, last: int) -> None:
    """Set D and the floors of the users from `first` up to `last`."""
    cross, users, stations = cells.cross, cells.users, cells.stations
    for u in range(first, last):
        for at in range(0, cross.shape[2], WIDTH):
            disturbance = spread(1)
            for b in range(cross.shape[1]):
                disturbance += load(cross, (u, b, at)) * load(stations, (SENT, b, at))
            store(users, (DISTURBANCE, u, at), disturbance)
            store(users, (FLOOR, u, at), minimum(disturbance / load(users, (DIRECT, u, at)), HUGE))


@kernel
def announce(cells: Cells, cell: int) -> None:
    """Set the price that a cell asks of each station b: Σ_u π[u, n]·cross[u, b, n]."""
    cross, users = cells.cross, cells.users
    first, last = cells.first[cell], cells.first[cell + 1]
    for at in range(0, cross.shape[2], WIDTH):
        for u in range(first, last):
            weight, disturbance = load(users, (NOW + 1, u, at)), load(users, (DISTURBANCE, u, at))
            signal = load(users, (NOW, u, at)) / load(users, (FLOOR, u, at)) * disturbance
            store(users, (SPARE, u, at), interference_price(weight, signal, disturbance))
        for b in range(cross.shape[1]):
            price = spread(0)
            for u in range(first, last):
                price += load(cross, (u, b, at)) * load(users, (SPARE, u, at))
            store(cells.prices, (b, cell, at), price)


@kernel
def refresh(cells: Cells) -> None:
    """Bring P, D and the prices up to date with an allocation NOW that was set from outside."""
    for b in range(len(cells.prices)):
        send(cells, b)
    for b in range(0 if cells.stop[0] else len(cells.prices)):
        hear(cells, cells.first[b], cells.first[b + 1])
        announce(cells, b)
    cells.sweeps[0] -= 1


@kernel
def measure(cells: Cells) -> float:
    """Return the weighted sum rate, and set each subcarrier's NET_RATE: its part less Σ λ·P."""
    users, stations = cells.users, cells.stations
    hear(cells, np.int64(0), 0 if cells.stop[0] else users.shape[1])
    value = 0.0
    for at in range(0, users.shape[2], WIDTH):
        rate, cost = spread(0), spread(0)
        for u in range(users.shape[1]):
            sinr = load(users, (NOW, u, at)) / load(users, (FLOOR, u, at))
            rate += log1p(minimum(sinr, users[CAP, u, 0])) * users[WEIGHT, u, 0]
        for b in range(stations.shape[1]):
            cost += load(stations, (SENT, b, at)) * stations[NOW, b, 0]
        store(stations, (NET_RATE, 0, at), rate - cost)
        value += total(rate)
    return value


@kernel
def copy_where(cells: Cells, source: int, target: int, row: int, above: float) -> None:
    """Copy the subcarriers of an allocation on which `row` exceeds `above`."""
    users = cells.users
    for at in range(0, users.shape[2], WIDTH):
        chosen = load(cells.stations, (row, 0, at)) > above
        for part in range(2):
            for u in range(users.shape[1]):
                new, old = load(users, (source + part, u, at)), load(users, (target + part, u, at))
                store(users, (target + part, u, at), where(chosen, new, old))


@kernel
def copy(cells: Cells, source: int, target: int) -> None:
    """Copy a whole allocation, with its multipliers."""
    copy_where(cells, source, target, HELD, -1.0)
    for b in range(len(cells.prices)):
        cells.stations[target, b, 0] = cells.stations[source, b, 0]
