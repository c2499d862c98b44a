"""MultiCell: interference pricing from several starts, with jumps between on-off patterns."""

import numpy as np

from solvers.arrays import FloatArray, first_maximum
from solvers.general.baselines import even_fractions
from solvers.multicell.downlinks import (
    allocate_searching,
    as_links,
    search_downlinks,
    sweep_seconds,
)
from solvers.multicell.kernels.search import Downlinks
from solvers.problems import MultiCell
from solvers.problems.multi_cell import MultiCellForm
from solvers.registry import serves
from solvers.single_cell.water_filling import filled_fractions


@serves(MultiCell, name="solve")
def search_multicell(problem: MultiCell, effort: float = 1.0) -> FloatArray:
    """Return watts, shape (S, U, N), at a high local optimum of the sum rate.

    No sample ends below equal power, water-filling or its best station alone.

    Args:
        effort: Scales the work spent on each sample.
    """
    sweeps = effort * min(max(26 * problem.shape[2], 250), 500)

    def fractions(form: MultiCellForm) -> FloatArray:
        shares = form.shares
        batch = Downlinks(
            form.snr, form.airtime.argmax(axis=-1), shares, shares, np.full(shares.shape, np.inf)
        )
        found = search_downlinks(batch, as_links(batch, effort), sweeps, exclusive=False)
        return _best_of_rules(form, found)

    return allocate_searching(problem, fractions, sweeps * sweep_seconds(*problem.shape[1:]))


def _best_of_rules(form: MultiCellForm, found: FloatArray) -> FloatArray:
    """Replace `found` where a simple rule is better, which float32 cannot tell to 1e-6."""
    filled = filled_fractions(form)
    alone = form.station_power(form.capacity(form.direct * filled)).sum(axis=-1)
    best_station = form.member @ first_maximum(np, alone, axis=-1)[..., np.newaxis]
    candidates = np.stack([found, filled, filled * best_station, even_fractions(form)])
    best = np.argmax([form.sum_rate(fraction) for fraction in candidates], axis=0)
    return candidates[best, np.arange(len(best))]
