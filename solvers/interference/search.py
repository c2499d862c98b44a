"""The best practical answer to an Interference problem: a multi-start search with a polish."""

import functools

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.interference.kernels.descent import ROWS
from solvers.interference.kernels.search import search_blocks
from solvers.interference.kernels.tiles import ByLink, weight_scale
from solvers.interference.neighbourhoods import improve_neighbourhoods, is_local
from solvers.problems import Interference
from solvers.problems.interference import InterferenceForm
from solvers.support.lanes import aligned_zeros, padded
from solvers.support.parallel import allocate_in_pieces

_GRAIN_VALUES = 2**13
_MANY_LINKS = 300
"""Past this, searching neighbourhoods is quicker than searching the whole, and as good."""
_MOST_TOLL = 1e30


def _budget(links: int) -> float:
    """Return the vector operations to spend on a sample, each about a nanosecond.

    Up to 100 links that takes less than twice the time of WMMSE-100 in NumPy. Larger problems
    get more, so that most links still have their turn to be switched.
    """
    return 11_000 + 55 * links**2 * min(max(links / 100, 1), 8)


def _search(
    form: InterferenceForm,
    start: NDArray | None = None,
    tolls: NDArray | None = None,
    *,
    effort: float,
) -> NDArray:
    """Return the best fractions found, afresh or from `start`, less `tolls` in nats on each."""
    samples, links = form.weights.shape
    layout, resume = ByLink(samples, links), start is not None
    found = layout.pack(1.0 if start is None else start)
    tolls = layout.pack(
        0.0 if tolls is None else np.minimum(tolls / weight_scale(form), _MOST_TOLL)
    )
    state, on = aligned_zeros(ROWS, padded(links)), np.zeros(links + 1, dtype=np.uint32)
    budget, work = int(effort * _budget(links)), np.zeros(1, dtype=np.int64)
    search_blocks(*layout.tiles(form), tolls, found, resume, budget, state, on, work)
    return layout.unpack(found)


def _search_large(form: InterferenceForm, effort: float) -> NDArray:
    """Return the fractions of one sample of many links, shape (K,)."""
    fraction = _search(form, effort=0.0)[0].astype(np.float64)
    if not is_local(form, fraction):
        return _search(form, effort=effort)[0]
    improve_neighbourhoods(form, fraction, functools.partial(_search, effort=effort))
    return _search(form, fraction, effort=0.0)[0]


def search_interference(problem: Interference, effort: float = 1.0) -> FloatArray:
    """Return powers that come close to the largest weighted sum rate.

    Args:
        effort: Scales the work spent on each sample.
    """
    links = problem.shape[1]

    def fractions(form: InterferenceForm) -> NDArray:
        if links <= _MANY_LINKS:
            return _search(form, effort=effort)
        samples = zip(form.snr[:, np.newaxis], form.weights[:, np.newaxis], strict=True)
        return np.stack([_search_large(InterferenceForm(np, *one), effort) for one in samples])

    return allocate_in_pieces(problem, fractions, min(8, _GRAIN_VALUES // links**2))
