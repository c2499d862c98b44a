"""Choosing among allocations by a form's own limits and objective."""

from collections.abc import Sequence

import numpy as np

from solvers.arrays import FloatArray
from solvers.problems.form import Form
from solvers.problems.limits import TOLERANCE


def best_of(form: Form, candidates: Sequence[FloatArray]) -> FloatArray:
    """Return each sample's best feasible candidate, or else the one that misses by least."""
    margins = np.array([form.margin(fraction) for fraction in candidates])
    values = form.objective.sense * np.array([form.value(fraction) for fraction in candidates])
    chosen = np.lexsort((-values, np.where(margins >= -TOLERANCE, 0.0, -margins)), axis=0)[0]
    return np.stack(candidates)[chosen, np.arange(len(chosen))]
