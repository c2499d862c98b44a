"""The best practical answer to an Interference problem: a multi-start search with a polish."""

import numpy as np

from solvers.arrays import FloatArray
from solvers.kernels.lanes import aligned_zeros, padded
from solvers.kernels.search import ROWS, search_blocks
from solvers.kernels.tiles import ByLink
from solvers.parallel import allocate_in_pieces
from solvers.problems import Interference
from solvers.problems.interference import InterferenceForm

_GRAIN = 8
TUNE = np.array([6, 1e-3, 0.4])


def search_interference(problem: Interference, effort: float = 1.0) -> FloatArray:
    """Return powers that come close to the largest weighted sum rate.

    Args:
        effort: Scales the work spent on each sample, which grows with the square of its links.
    """
    links = problem.shape[1]
    budget = int(effort * (40_000 + 200 * links**2))

    def fractions(form: InterferenceForm) -> FloatArray:
        layout = ByLink(len(form.snr), links)
        found, state = layout.pack(np.zeros(1)), aligned_zeros(ROWS, padded(links))
        on, work = np.zeros(links + 1, dtype=np.uint32), np.zeros(1, dtype=np.int64)
        search_blocks(*layout.tiles(form), found, budget, state, on, work, TUNE)
        return layout.unpack(found)

    return allocate_in_pieces(problem, fractions, _GRAIN)
