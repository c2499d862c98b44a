"""Choosing the user of each subcarrier, in cells that allow only one.

At a cost of c = λ + price for a unit of power, a subcarrier is worth

    max_p w·ln(1 + min(p/floor, cap)) − c·p

to a user, and goes to the user to whom it is worth most (Seong, Mohseni and Cioffi, 2006).
Each function leaves its result in the row SPARE of the users of station `b`.
"""

from solvers.multicell.kernels.cells import (
    CAP,
    FLOOR,
    HELD,
    HUGE,
    NOW,
    PRICE,
    SENT,
    SPARE,
    WEIGHT,
    Cells,
)
from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, load, log1p, maximum, minimum, spread, store, where

_LEAST_SHARE = 1e-6


@kernel
def appraise(cells: Cells, b: int, multiplier: float) -> None:
    """Set what each subcarrier is worth to each user."""
    users = cells.users
    for at in range(0, users.shape[2], WIDTH):
        cost = load(cells.stations, (PRICE, b, at)) + multiplier
        level = 1 / cost
        for u in range(cells.first[b], cells.first[b + 1]):
            floor, weight = load(users, (FLOOR, u, at)), users[WEIGHT, u, 0]
            sinr = minimum(minimum(level * weight - floor, 1) / floor, users[CAP, u, 0])
            # A user that would get no power ranks by how near it comes to getting some.
            worth = where(sinr > 0, log1p(sinr) * weight - cost * sinr * floor, sinr)
            store(users, (SPARE, u, at), worth)


@kernel
def choose(cells: Cells, b: int, hold: float) -> None:
    """Turn worths into 1 for the best user and 0 for the others.

    Today's user keeps a subcarrier where `hold` or the row HELD is HUGE.
    """
    users, first, last = cells.users, cells.first[b], cells.first[b + 1]
    for at in range(0, users.shape[2], WIDTH):
        bonus = load(cells.stations, (HELD, 0, at)) + hold
        best, top = spread(first), spread(-HUGE)
        for u in range(first, last):
            worth = load(users, (SPARE, u, at)) + where(load(users, (NOW, u, at)) > 0, bonus, 0)
            best, top = where(worth > top, u, best), maximum(worth, top)
        for u in range(first, last):
            store(users, (SPARE, u, at), where(best > u, 0, where(best < u, 0, 1)))


@kernel
def soften(cells: Cells, b: int, sharpness: int) -> None:
    """Turn worths into shares of the subcarrier's time, in proportion to worth^(2^sharpness)."""
    users, first, last = cells.users, cells.first[b], cells.first[b + 1]
    for at in range(0, users.shape[2], WIDTH):
        top, whole = spread(1 / HUGE), spread(0)
        for u in range(first, last):
            top = maximum(load(users, (SPARE, u, at)), top)
        scale = 1 / top
        for u in range(first, last):
            share = maximum(load(users, (SPARE, u, at)) * scale, _LEAST_SHARE)
            for _ in range(sharpness):
                share = maximum(share * share, _LEAST_SHARE)
            store(users, (SPARE, u, at), share)
            whole += share
        scale = 1 / whole
        for u in range(first, last):
            store(users, (SPARE, u, at), load(users, (SPARE, u, at)) * scale)


@kernel
def schedule(cells: Cells, b: int) -> None:
    """Give all that `b` sends on each subcarrier to the user with the highest weighted rate."""
    users, first, last = cells.users, cells.first[b], cells.first[b + 1]
    for at in range(0, users.shape[2], WIDTH):
        for u in range(first, last):
            sinr = load(cells.stations, (SENT, b, at)) / load(users, (FLOOR, u, at))
            rate = log1p(minimum(sinr, users[CAP, u, 0])) * users[WEIGHT, u, 0]
            store(users, (SPARE, u, at), rate)
    choose(cells, b, 0.0)
    for at in range(0, users.shape[2], WIDTH):
        for u in range(first, last):
            sent = load(cells.stations, (SENT, b, at))
            store(users, (NOW, u, at), load(users, (SPARE, u, at)) * sent)
