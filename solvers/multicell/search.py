"""MultiCell: interference pricing from water-filling, with jumps between on-off patterns."""

import numpy as np

from solvers.arrays import FloatArray
from solvers.multicell.kernels.jumps import search_batch
from solvers.problems import MultiCell
from solvers.problems.multi_cell import MultiCellForm
from solvers.single_cell.water_filling import filled_fractions
from solvers.support.parallel import allocate_in_pieces


def search_multicell(problem: MultiCell) -> FloatArray:
    """Return a local optimum of the sum rate that is never worse than water-filling."""
    return allocate_in_pieces(problem, _fractions)


def _fractions(form: MultiCellForm) -> FloatArray:
    fraction = filled_fractions(form)
    arrays = (form.direct, form.cross.swapaxes(1, 2), form.shares, form.airtime.argmax(axis=-1))
    search_batch(*(np.ascontiguousarray(array) for array in arrays), fraction)
    return form.project(fraction)
