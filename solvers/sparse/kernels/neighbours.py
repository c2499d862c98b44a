"""Each link's strongest neighbours in either direction, and blocks of links that lie together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.support.compiling import kernel


@kernel
def _choose(
    sides: tuple, slots: NDArray, others: NDArray, inrs: NDArray, keys: NDArray, chosen: tuple
) -> None:
    """Merge each link's row and column of the cross SNRs, and keep the strongest entries.

    Args:
        sides: The matrix by rows and by columns, each compressed as (firsts, links, values).
        slots: Each link's place among one link's candidates, if `others` has it there.
        inrs: What that link hears from each candidate and causes at it, shape (K, 2).
        keys: Its best candidates in falling order: the larger INR's bits, and then the slot.
    """
    numbers, heard, caused = chosen
    for link in range(len(numbers)):
        count = 0
        for side in range(2):
            firsts, links, values = sides[side]
            for entry in range(firsts[link], firsts[link + 1]):
                other, slot = links[entry], slots[links[entry]]
                if slot >= count or others[slot] != other:
                    slot, count = count, count + 1
                    slots[other], others[slot], inrs[slot, 0], inrs[slot, 1] = slot, other, 0, 0
                inrs[slot, side] += values[entry]
        for place in range(len(keys)):
            keys[place] = 0
        for slot in range(count):
            larger = np.float32(max(inrs[slot, 0], inrs[slot, 1]))
            key = np.int64(larger.view(np.int32)) << 32 | slot
            for place in range(len(keys) if key > keys[-1] else 0):
                keys[place], key = max(keys[place], key), min(keys[place], key)
        for place in range(len(keys)):
            if keys[place] >> 32:
                slot = keys[place] & 0xFFFFFFFF
                numbers[link, place] = others[slot]
                heard[link, place], caused[link, place] = inrs[slot, 0], inrs[slot, 1]


def strongest_neighbours(cross: Any, count: int) -> tuple[NDArray, ...]:
    """Return for each link the `count` others with the largest INR to it or from it.

    Args:
        cross: The INRs [receiver, transmitter], as a SciPy CSR array of float32.

    Returns:
        Their numbers, the INRs that the link hears and those that it causes; each (K, count). A
        shorter list is filled up with the link itself and zeros.
    """
    links = cross.shape[0]
    sides = tuple((side.indptr, side.indices, side.data) for side in (cross, cross.tocsc()))
    numbers = np.arange(links, dtype=np.int32).repeat(count).reshape(links, count)
    chosen = numbers, *np.zeros((2, links, count), np.float32)
    slots, others = np.zeros((2, links), np.int32)
    _choose(
        sides, slots, others, np.empty((links, 2), np.float32), np.empty(count, np.int64), chosen
    )
    return chosen


@kernel
def grow_blocks(
    numbers: NDArray, centres: NDArray, size: int, taken: NDArray, order: NDArray
) -> None:
    """Put the links in an `order` in which each run of `size` grows breadth first from a centre.

    A run that finds no free neighbour goes on from the next free one of `centres`.
    """
    filled = 0
    for centre in centres:
        if taken[centre]:
            continue
        visited, end = filled, (filled // size + 1) * size
        order[filled], taken[centre] = centre, True
        filled += 1
        while visited < filled < end:
            for place in range(numbers.shape[1]):
                other = numbers[order[visited], place]
                if filled < end and not taken[other]:
                    order[filled], taken[other] = other, True
                    filled += 1
            visited += 1
