"""The global optimum of an Interference problem, with a proof."""

import math
import time
from dataclasses import dataclass

import numpy as np

from solvers.arrays import FloatArray
from solvers.errors import InputError
from solvers.interference.kernels.branch_and_bound import HIGH, LOW, SCRATCH_ROWS, explore
from solvers.interference.kernels.tiles import weight_scale
from solvers.interference.search import search_interference
from solvers.problems import Interference
from solvers.problems.interference import InterferenceForm
from solvers.registry import serves
from solvers.support.parallel import check_cancelled, for_each_piece

_SPLITS_A_LINK = 64
_MAX_DEPTH = 4096
_SLICE_WORK = 2**20
"""Gains that the kernel visits between two looks at the clock: a few milliseconds."""
_ROUNDING = 1 + 1e-12
_TIGHTENING = 0.75
_LAST_COARSE_GAP = 0.05
"""As a fraction of the sum rate."""


@dataclass(frozen=True)
class Certificate:
    """Powers, and a sum rate that no powers exceed.

    Attributes:
        power: Watts, shape (S, K).
        upper_bound: In bit/s/Hz, shape (S,).
    """

    power: FloatArray
    upper_bound: FloatArray


class _Proof:
    """The search of one sample. Its rates are in nats, with weights of at most 1."""

    def __init__(self, form: InterferenceForm, fraction: FloatArray) -> None:
        scale = weight_scale(form.weights).item()
        direct, weights, heard = form.direct[0], form.weights[0] / scale, form.cross[0]
        self.channel = (heard, heard.T.copy(), direct, weights)
        self.bits = scale / math.log(2)
        self.fraction = fraction
        self.best = form.sum_rate(fraction[np.newaxis]).item() / self.bits
        self.bound = (form.weights * form.capacity(form.direct)).sum() / self.bits
        self.useful = direct * weights > 0
        self.boxes = np.empty((min(_SPLITS_A_LINK * len(direct), _MAX_DEPTH), 2, len(direct)))

    def tighten(self, gap: float, deadline: float) -> bool:
        """Lower the bound to within `gap` of the best rate; return whether there was time."""
        links = len(self.useful)
        bounds, work = np.full(len(self.boxes), self.bound), np.empty((SCRATCH_ROWS, links))
        self.boxes[0, LOW], self.boxes[0, HIGH] = 0.0, self.useful
        depth, left, steps = 1, 0.0, max(1, _SLICE_WORK // (links + 4) ** 2)
        while depth and time.monotonic() < deadline:
            check_cancelled()
            depth, self.best, unresolved = explore(
                *self.channel, gap, steps, self.boxes, bounds, depth, self.fraction, self.best, work
            )
            left = max(left, unresolved)
        self.bound = min(self.bound, max(self.best + gap, bounds[:depth].max(initial=left)))
        return depth == 0

    def run(self, tol: float, time_limit: float) -> float:
        """Return the upper bound in bit/s/Hz."""
        deadline, goal = time.monotonic() + time_limit, 0.999 * tol / self.bits
        # A depth-first search that is cut short has proved little, so loose bounds come first.
        gap = _TIGHTENING * (self.bound - self.best) if math.isfinite(time_limit) else 0.0
        while gap > max(goal, _LAST_COARSE_GAP * self.best) and self.tighten(gap, deadline):
            gap *= _TIGHTENING
        self.tighten(goal, deadline)
        return max(self.bound, self.best) * self.bits * _ROUNDING


@serves(Interference, seconds=lambda problem: math.inf)
def certify(
    problem: Interference, tol: float = 0.01, time_limit: float | None = None
) -> Certificate:
    """Find the largest weighted sum rate by branch and bound, starting from `solve`'s answer.

    The time grows exponentially with the number of links; the memory does not.

    Args:
        tol: The widest gap, in bit/s/Hz, between the sum rate of the powers and the bound.
        time_limit: Seconds a sample. When they run out the gap is wider, and the bound still holds.
    """
    if not tol > 0:
        raise InputError(f"tol must be positive, in bit/s/Hz, not {tol!r}.")
    if time_limit is not None and not time_limit >= 0:
        raise InputError(f"time_limit must be None or zero or more seconds, not {time_limit!r}.")
    fractions = problem.to_fractions(search_interference(problem))
    upper_bound, seconds = np.empty(len(problem)), math.inf if time_limit is None else time_limit

    def work(rows: slice) -> None:
        for sample in range(rows.start, rows.stop):
            proof = _Proof(problem[sample].form(), fractions[sample])
            upper_bound[sample] = proof.run(tol, seconds)

    for_each_piece(problem, work)
    return Certificate(problem.as_given(problem.to_watts(fractions)), problem.as_given(upper_bound))
