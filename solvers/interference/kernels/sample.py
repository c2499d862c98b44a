"""One Interference sample as the search's kernels hold it, in float32 and in nats.

With powers x as fractions of the budget, direct SNRs g and cross SNRs F, they maximise

    Σ w·ln(1 + S/D) − Σ c·x,    signal S = g·x,    disturbance D = 1 + F·x,

where c is zero unless the sample is part of a larger network, whose other links lose c·x.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, bits, largest, load, lowest_bit, maximum, spread, store

ROWS = 14
DIRECT, WEIGHT, OUTSIDE_COST, POWER, CEILING = range(5)
"""g, w, c and x; and the most that x may be, which is 0 for a link that is dead or held off."""
DISTURBANCE, RATE, PRICE = range(5, 8)
"""Set by `score`: D, the weighted rate, and the receiver's interference price."""
TARGET, GAIN = range(8, 10)
"""Set by `scan`: the power that a switch would give a link, and what the sum rate would gain."""
STRIDE, SPARE, BEST, QUEUE = range(10, ROWS)
"""The last step's factor, scratch, the best x so far, and each link's priority as a next move."""
WORK, SEED = range(2)

PROGRESS = 1 + 2e-6
"""The factor by which a sum rate must grow to count as better."""
NO_LINK = -1


class Sample(NamedTuple):
    """The channel and the state of a search.

    Attributes:
        cross: F, as one block of `tiles.ByLink`.
        state: The rows named above, shape (ROWS, tiles · WIDTH).
        on: The links that transmit, and at the end their number; shape (K + 1,).
        counters: WORK counts vector operations, which stand in for time so that the answer does
            not depend on the clock. SEED is the state of the random draws.
        stop: Non-zero in its one entry once the caller has been interrupted.
        on_off: Whether each x must be 0 or 1.
    """

    cross: NDArray
    state: NDArray
    on: NDArray
    counters: NDArray
    stop: NDArray
    on_off: bool


@kernel
def goes_on(sample: Sample, work: float) -> bool:
    """Return whether the search has done less than `work`, and is still wanted."""
    return sample.counters[WORK] < work and not sample.stop[0]


@kernel
def draw(counters: NDArray, count: int) -> int:
    """Return a random whole number below `count`, by Park and Miller's (1988) generator."""
    counters[SEED] = counters[SEED] * 48271 % (2**31 - 1)
    return counters[SEED] * count >> 31


@kernel
def beats(value: float, record: float) -> bool:
    """Return whether a sum rate, which costs can make negative, is better beyond rounding."""
    return value > max(record * PROGRESS, record / PROGRESS)


@kernel
def copy_row(state: NDArray, source: int, destination: int) -> None:
    for at in range(0, state.shape[1], WIDTH):
        store(state, (destination, at), load(state, (source, at)))


@kernel
def keep_better(state: NDArray, value: float, best: float) -> float:
    """Make POWER the BEST if its sum rate `value` beats `best`; return the BEST's sum rate."""
    if beats(value, best):
        copy_row(state, POWER, BEST)
        return value
    return best


@kernel
def pop_largest(state: NDArray, row: int, floor: float) -> int:
    """Return the link with the largest entry above `floor` in `row`, and strike the entry out."""
    top = spread(floor)
    for at in range(0, state.shape[1], WIDTH):
        top = maximum(load(state, (row, at)), top)
    peak = largest(top)
    if peak > np.float32(floor):
        for at in range(0, state.shape[1], WIDTH):
            found = bits(peak > load(state, (row, at))) ^ (2**WIDTH - 1)
            if found:
                link = at + lowest_bit(found)
                state[row, link] = -np.inf
                return link
    return NO_LINK
