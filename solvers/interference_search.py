"""The best practical answer to an Interference problem: a multi-start search with a polish."""

import numpy as np

from solvers.arrays import FloatArray
from solvers.kernels.descent import ROWS
from solvers.kernels.lanes import aligned_zeros, padded
from solvers.kernels.search import search_blocks
from solvers.kernels.tiles import ByLink
from solvers.parallel import allocate_in_pieces
from solvers.problems import Interference
from solvers.problems.interference import InterferenceForm

_GRAIN = 8


def _budget(links: int) -> float:
    """Return the vector operations to spend on a sample, each about a nanosecond.

    Up to 100 links that takes less than twice the time of WMMSE-100 in NumPy. Larger problems
    get more, so that most links still have their turn to be switched.
    """
    return 11_000 + 55 * links**2 * min(max(links / 100, 1), 8)


def search_interference(problem: Interference, effort: float = 1.0) -> FloatArray:
    """Return powers that come close to the largest weighted sum rate.

    Args:
        effort: Scales the work spent on each sample.
    """
    links = problem.shape[1]
    budget = int(effort * _budget(links))

    def fractions(form: InterferenceForm) -> FloatArray:
        layout = ByLink(len(form.snr), links)
        found, state = layout.pack(np.zeros(1)), aligned_zeros(ROWS, padded(links))
        on, work = np.zeros(links + 1, dtype=np.uint32), np.zeros(1, dtype=np.int64)
        search_blocks(*layout.tiles(form), found, budget, state, on, work)
        return layout.unpack(found)

    return allocate_in_pieces(problem, fractions, _GRAIN)
