"""The best practical weighted sum rate of an Interference problem: a multi-start search."""

import functools

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.interference.kernels.random_starts import START_ROWS
from solvers.interference.kernels.sample import ROWS
from solvers.interference.kernels.search import search_blocks
from solvers.interference.kernels.tiles import ByLink, Links
from solvers.interference.neighbourhoods import improve_neighbourhoods, is_local
from solvers.interference.pieces import SUM_RATE, allocate_links
from solvers.problems import Interference
from solvers.registry import serves
from solvers.support.lanes import WIDTH, aligned_zeros, padded
from solvers.support.parallel import stop_flag

_MANY_LINKS = 300
"""Past this, searching neighbourhoods is quicker than searching the whole, and as good."""
_STAGES = (0.25, 0.45)
"""The shares of the work at which single links and random starts end. Switches get the rest."""
_STAGES_OF_FEW = (0.0, 1.0)
"""For up to 16 links with power control, where the first random starts include every link alone."""
_LARGEST_COST = 1e30


def _work(links: int, on_off: bool) -> float:
    """Return the vector operations to spend on a sample, each about a nanosecond.

    Up to 100 links that takes about the time of WMMSE-100 in NumPy. Larger problems get more,
    so that most links still have their turn to be switched.
    """
    return 600 * links + (22 if on_off else 50) * links**2 * min(max(links / 100, 1), 8)


def _search(
    layout: ByLink, start: NDArray | None, costs: NDArray | None, effort: float, on_off: bool
) -> NDArray:
    links = layout.links
    found = layout.pack(1.0 if start is None else start)
    scaled = 0.0 if costs is None else np.minimum(costs / layout.weight_scale, _LARGEST_COST)
    single, random = _STAGES if on_off or links > WIDTH else _STAGES_OF_FEW
    work = float(effort * _work(links, on_off))
    ends = (single * work, random * work, work)
    starts = aligned_zeros(START_ROWS, padded(links), WIDTH)
    state = aligned_zeros(ROWS, padded(links))
    scratch = state, np.zeros(links + 1, np.uint32), np.zeros(2, np.int64), stop_flag(), on_off
    search_blocks(*layout.tiles, layout.pack(scaled), found, start is None, ends, starts, scratch)
    return layout.unpack(found)


def search_links(
    links: Links,
    start: NDArray | None = None,
    costs: NDArray | None = None,
    *,
    effort: float = 1.0,
    on_off: bool = False,
) -> NDArray:
    """Return fractions x of the budget, shape (S, K), with a high Σ w·ln(1 + SINR) − Σ c·x.

    No sample ends below its start, or below its best link alone. This uses the calling thread.

    Args:
        start: Fractions to improve on; full power without it.
        costs: c, the weighted nats that links outside these lose to each one's full power.
        effort: Scales the work spent on each sample.
        on_off: Whether each x is 0 or 1, as those of `start` must then be.
    """
    return _search(ByLink(links), start, costs, effort, on_off)


def _search_large(links: Links, effort: float, on_off: bool) -> NDArray:
    """Return the fractions of one sample of many links, shape (1, K)."""
    layout = ByLink(links)
    fraction = _search(layout, None, None, 0.0, on_off)[0].astype(np.float64)
    if not is_local(layout, fraction):
        return _search(layout, None, None, effort, on_off)
    search = functools.partial(search_links, effort=effort, on_off=on_off)
    improve_neighbourhoods(layout, fraction, search)
    return _search(layout, fraction, None, 0.0, on_off)


@serves(SUM_RATE, name="solve")
def search_interference(problem: Interference, effort: float = 1.0) -> FloatArray:
    """Return watts, shape (S, K), that come close to the largest weighted sum rate.

    No sample ends below full power, or below its best link alone.
    """
    count, on_off = problem.shape[1], problem.on_off

    def fractions(links: Links, rows: slice) -> NDArray:
        if count <= _MANY_LINKS:
            return search_links(links, effort=effort, on_off=on_off)
        samples = (Links.of(problem[s : s + 1]) for s in range(rows.start, rows.stop))
        return np.concatenate([_search_large(one, effort, on_off) for one in samples])

    return allocate_links(problem, fractions, max(effort, 0.1) * _work(count, on_off))
