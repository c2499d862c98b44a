"""Improving a large Interference sample one neighbourhood at a time.

The other links keep their powers. What they send counts as noise, and what they lose as a cost
Σ π·(cross SNR) on each power, with their interference prices π. Their rates are convex in those
powers, so the cost never understates the loss, and a gain within the neighbourhood is a gain for
the whole.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.interference.kernels.tiles import CAUSED, HEARD, ByLink, Links
from solvers.problems.prices import interference_price
from solvers.support.parallel import check_cancelled

_LINKS = 48
"""The links in a neighbourhood."""
_CORE = 12
"""Every link is among this many nearest to the centre of some neighbourhood."""
_LOCAL_SHARE = 0.9
_FEWEST_ON = 10
_SURVEYED = 64


def _lines(layout: ByLink, side: int, links: NDArray | list[int] | slice) -> FloatArray:
    """Return the cross SNRs that some links hear, or that they cause; shape (some, K)."""
    lines = layout.tiles.cross[0, side].swapaxes(0, 1)[links].astype(np.float64, order="C")
    return layout.unpack(lines.reshape(len(lines), -1))


def is_local(layout: ByLink, fraction: FloatArray) -> bool:
    """Return whether a switch in one sample leaves links beyond a neighbourhood as they are.

    Then most receivers hear little from there, and a neighbourhood has several links that are on.
    """
    heard = np.sort(_lines(layout, HEARD, slice(0, None, max(1, layout.links // _SURVEYED))))
    nearby = heard[:, -_LINKS:].sum(axis=-1) >= _LOCAL_SHARE * heard.sum(axis=-1)
    return bool(nearby.mean() > 0.75 and np.mean(fraction > 0) > _FEWEST_ON / _LINKS)


def _neighbourhoods(layout: ByLink) -> Iterator[NDArray[np.intp]]:
    covered = np.zeros(layout.links, dtype=bool)
    for centre in range(layout.links):
        if not covered[centre]:
            check_cancelled()
            distance = -(_lines(layout, HEARD, [centre]) + _lines(layout, CAUSED, [centre]))[0]
            distance[centre] = -np.inf
            members = np.argpartition(distance, (_CORE, _LINKS))[:_LINKS]
            covered[members[:_CORE]] = True
            yield members


def improve_neighbourhoods(
    layout: ByLink, fraction: FloatArray, search: Callable[[Links, FloatArray, FloatArray], NDArray]
) -> None:
    """Improve one sample's fractions of the budget, shape (K,), in place.

    Args:
        search: Takes a neighbourhood, its fractions and its costs; returns better fractions.
    """
    cross, direct, weights = (array[0] for array in layout.tiles)
    direct, weights = direct[: layout.links], weights[: layout.links]
    # einsum, unlike a BLAS product, rounds alike on any number of threads.
    disturbance = 1.0 + np.einsum("ikl,k->il", cross[CAUSED], fraction).ravel()[: layout.links]
    for members in _neighbourhoods(layout):
        heard, caused = _lines(layout, HEARD, members), _lines(layout, CAUSED, members)
        price = interference_price(direct * fraction, disturbance, weights)
        outside = fraction.copy()
        price[members] = outside[members] = 0.0
        snr = heard[:, members] + np.diag(direct[members])
        noise = 1.0 + np.einsum("rt,t->r", heard, outside)
        part = Links(snr[np.newaxis], noise, weights=weights[members])
        found = search(part, fraction[members], np.einsum("tr,r->t", caused, price))[0]
        change, fraction[members] = found - fraction[members], found
        disturbance = np.maximum(disturbance + np.einsum("t,tr->r", change, caused), 1.0)
