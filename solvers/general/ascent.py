"""Running the compiled ascent on a batch, for a built-in objective or a user's own."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import TINY, BoolArray, FloatArray
from solvers.general.kernels import state as at
from solvers.general.kernels.ascent import ascend
from solvers.general.kernels.goals import COMPILED, GIVEN
from solvers.general.kernels.state import Network, Plan
from solvers.problems.form import Form
from solvers.support.lanes import WIDTH
from solvers.support.parallel import check_cancelled, stop_flag

_POWERS_AT_ONCE = 600
"""So many powers' states, of 5 kB each, stay in cache."""
_UNTIL_DONE = 2**30
_HUGE = 1e60
"""Stands for an infinite value or marginal, which the ascent could not work with."""
_DIFFERENCES = 2**17
"""The values that one call of a user's function takes, at most: they stay in cache."""
_HEADROOM = 1.1
"""How far a ceiling lies above a budget with a multiplier, which a tie would stall."""
_MARGINS = np.geomspace(1e-6, 1e-2, WIDTH)


def as_network(
    form: Form,
    direct: FloatArray,
    cross: FloatArray,
    shared: tuple[NDArray, FloatArray] | None,
    min_rate: FloatArray | float,
    max_rate: FloatArray | float = 0.0,
) -> Network:
    """Return what the kernels take.

    Args:
        direct: The wanted SNRs, shape (S, M, K).
        cross: The SNRs of interference [receiver, transmitter], shape (S, M, K, K).
        shared: Each power's shared budget, counted from 0, and its load on it; both like `direct`.
        max_rate: Zero for no cap.
    """
    samples, channels, links = direct.shape
    matrices = np.empty((samples, 3, channels, links, links))
    matrices[:, at.HEARD], matrices[:, at.CAUSED] = cross, cross.swapaxes(2, 3)
    np.square(matrices[:, at.CAUSED], out=matrices[:, at.CAUSED_SQUARED])
    group, load = np.zeros(direct.shape, np.int64), np.zeros(direct.shape)
    if shared is not None:
        group[:], load[:] = shared
    bounds = np.zeros((samples, 3, 2 * links + (0 if shared is None else group.max() + 1)))
    terms, reachable = np.empty((samples, 3, links)), form.reachable
    terms[:, at.WEIGHT], terms[:, at.CIRCUIT] = form.weights * reachable, form.circuit_power
    terms[:, at.BUDGET] = form.unit * form.budget
    # A link that can get no rate at all must not draw the others' effort.
    bounds[:, at.LOWER, :links], bounds[:, at.UPPER, :links] = min_rate * reachable, max_rate
    bounds[:, at.UPPER, links + links * (channels == 1) :] = 1.0
    bounds[:, at.FAIR, :links] = terms[:, at.WEIGHT] * form.objective.matches("max-min")
    ceiling = _HEADROOM / np.maximum(load, _HEADROOM if channels == 1 else 1.0)
    ceiling *= np.sign(direct) * reachable[:, np.newaxis]
    flat = [np.ascontiguousarray(a).reshape(samples, -1) for a in (direct, ceiling, group, load)]
    return Network._make([matrices.reshape(samples, 3, -1, links), *flat, bounds, terms])


class Found(NamedTuple):
    """What ascents have found for S samples."""

    best: FloatArray  # (S, n) the best point that has met every limit, or else the leader
    met: BoolArray  # (S,) whether any has
    leader: FloatArray  # (S, n)


class Ascent:
    """Sixteen ascents on each of a few samples, and the best that they have found.

    Attributes:
        leader: Each sample's point of the highest standing after the last run, shape (S, n). It may
            break a limit slightly.
    """

    def __init__(self, form: Form, network: Network) -> None:
        self._form, self._network, self._state = form, network, at.new_state(network)
        key = form.objective.key
        self._goal = COMPILED.index(key) if key in COMPILED else GIVEN
        self._samples = np.arange(len(network.direct))
        self._lane = np.zeros_like(self._samples)
        self.leader = np.zeros(network.direct.shape)

    def run(self, plan: Plan, starts: FloatArray, heirs: slice = slice(0)) -> None:
        """Ascend from `starts` (S, n, 16). The lanes `heirs` take over the leader's multipliers."""
        multipliers = self._state.levels[:, : at.LEVEL]
        inherited = multipliers[self._samples, ..., self._lane, np.newaxis]
        multipliers[:] = 0.0
        multipliers[..., heirs] = inherited
        self._state.clock[:] = 0
        self._ascend(plan, np.minimum(starts, self._network.ceiling[..., np.newaxis]))

    def finish(self, plan: Plan) -> None:
        """Take each lane further from where it stands.

        If the plan is fine enough to meet the limits and the leader just misses one, every lane
        then takes the leader on with another margin.
        """
        powers, levels, lanes, clock = self._state
        clock[:] = 0
        self._ascend(plan, powers[:, at.POINT])
        violation = lanes[self._samples, at.VIOLATION, self._lane]
        missed = (violation >= at.SLACK) & (violation < 3 * _MARGINS[-1])
        if plan.tolerance < at.SLACK and missed.any():
            rows, lane = np.flatnonzero(missed), self._lane[missed]
            levels[rows], clock[rows] = levels[rows, ..., lane, np.newaxis], 0
            lanes[:, at.MARGIN] = _MARGINS
            self._ascend(plan, self.leader[..., np.newaxis])
            lanes[:, at.MARGIN] = 0.0

    def found(self) -> Found:
        values = self._state.lanes[:, at.RECORD_VALUE]
        record = self._state.powers[self._samples, at.RECORD, :, values.argmax(axis=1)]
        met = values.max(axis=1) > -np.inf
        return Found(np.where(met[:, np.newaxis], record, self.leader), met, self.leader)

    def _ascend(self, plan: Plan, trials: FloatArray) -> None:
        powers, _, lanes, clock = self._state
        powers[:, at.TRIAL], turns = trials, 1 if self._goal == GIVEN else _UNTIL_DONE
        while True:
            ascend(self._network, self._state, self._goal, plan, turns, stop_flag())
            check_cancelled()
            if clock[:, at.DONE].all():
                break
            self._appraise(np.flatnonzero(clock[:, at.DONE] == 0))
        self._lane = lanes[:, at.STANDING].argmax(axis=1)
        self.leader = powers[self._samples, at.POINT, :, self._lane]

    def _appraise(self, rows: NDArray) -> None:
        """Do for a user's objective what `goals.appraise` does for the built-in ones."""
        _, levels, lanes, _ = self._state
        form, budget = self._form, self._network.terms[rows, at.BUDGET, :, np.newaxis]
        links = budget.shape[1]
        units = np.concatenate([np.ones_like(budget), budget], axis=1)
        points = (levels[rows, at.LEVEL, : 2 * links] + TINY) * units
        points = points.swapaxes(1, 2).reshape(-1, 2 * links)
        found, step = np.empty((len(points), 2 * links + 1)), _DIFFERENCES // (2 * links) ** 2 + 1
        for first in range(0, len(points), step):
            check_cancelled()
            some = slice(first, first + step)
            given = form, points[some, :links], points[some, links:]
            found[some, -1] = form.objective.value(*given)
            found[some, :links], found[some, links:-1] = form.objective.marginals(*given)
        found = form.objective.sense * found.clip(-_HUGE, _HUGE).reshape(len(rows), WIDTH, -1)
        lanes[rows, at.VALUE] = found[..., -1]
        levels[rows, at.MARGINAL, : 2 * links] = found[..., :-1].swapaxes(1, 2) * units


def ascend_all(form: Form, network: Network, work: Callable[[Ascent, slice], None]) -> Found:
    """Call `work` with an `Ascent` for a few samples at a time, and with their rows."""
    samples, size = network.direct.shape
    step, parts = max(1, _POWERS_AT_ONCE // size), []
    for first in range(0, samples, step):
        rows = slice(first, first + step)
        work(ascent := Ascent(form, network.take(rows)), rows)
        parts.append(ascent.found())
    return Found(*map(np.concatenate, zip(*parts, strict=True)))
