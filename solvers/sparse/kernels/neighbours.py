"""Each link's strongest neighbours in either direction, and blocks of links that lie together."""

import numpy as np
from numpy.typing import NDArray

from solvers.support.compiling import kernel


@kernel
def _offer(numbers: NDArray, strengths: NDArray, link: int, other: int, strength: float) -> None:
    """Put `other` in its place in a link's sorted list, where it may already be."""
    last, place = numbers.shape[1] - 1, 0
    if strength <= strengths[link, last]:
        return
    while place < last and numbers[link, place] != other and strengths[link, place] > 0:
        place += 1
    if strength <= strengths[link, place]:
        return
    while place > 0 and strengths[link, place - 1] < strength:
        numbers[link, place] = numbers[link, place - 1]
        strengths[link, place] = strengths[link, place - 1]
        place -= 1
    numbers[link, place], strengths[link, place] = other, strength


@kernel
def _listed(snr: NDArray, lists: NDArray, rx: int, tx: int) -> float:
    found = np.float32(0)
    for column in range(1, lists.shape[1]):
        found += snr[rx, column] * np.float32(lists[rx, column] == tx)
    return found


@kernel
def _choose(
    snr: NDArray, lists: NDArray, numbers: NDArray, heard: NDArray, caused: NDArray
) -> None:
    for link in range(len(lists)):
        for column in range(1, lists.shape[1]):
            _offer(numbers, heard, link, np.int64(lists[link, column]), snr[link, column])
    for link in range(len(lists)):
        for column in range(1, lists.shape[1]):
            _offer(numbers, heard, np.int64(lists[link, column]), link, snr[link, column])
    for link in range(len(lists)):
        for place in range(numbers.shape[1]):
            if heard[link, place] > 0:
                other = np.int64(numbers[link, place])
                heard[link, place] = _listed(snr, lists, link, other)
                caused[link, place] = _listed(snr, lists, other, link)


def strongest_neighbours(snr: NDArray, lists: NDArray, count: int) -> tuple[NDArray, ...]:
    """Return for each link the `count` others with the largest INR to it or from it.

    Args:
        snr: Each receiver's SNR and INRs, shape (K, D), from the transmitters in `lists`.

    Returns:
        Their numbers, the INRs that the link hears and those that it causes; each (K, count). A
        shorter list is filled up with the link itself and zeros.
    """
    numbers = np.arange(len(snr), dtype=np.int32).repeat(count).reshape(-1, count)
    heard, caused = np.zeros((2, *numbers.shape), np.float32)
    _choose(snr.astype(np.float32, "C"), lists.astype(np.int32, "C"), numbers, heard, caused)
    return numbers, heard, caused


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
