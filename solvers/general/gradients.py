"""One sample's rates, powers and margins as functions of its fractions, with their derivatives."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from solvers.arrays import TINY, FloatArray
from solvers.problems import Problem
from solvers.problems.d2d import D2DForm
from solvers.problems.form import Form
from solvers.problems.interference import InterferenceForm
from solvers.problems.limits import Budget
from solvers.problems.multi_cell import MultiCellForm
from solvers.problems.prices import interference_price
from solvers.problems.problem import PIECE_VALUES

_STEP = 1e-7
"""Of a forward difference, relative to the fraction."""
_PAST_ANY_BUDGET = 1e12


class Smooth:
    """A sample of any problem, as a function of its n fractions x, with numerical derivatives.

    Its *terms* are each user's rate, then each user's watts, then the margins of its limits.
    Limits that are not smooth are left to `Form.project`.

    Attributes:
        ceiling: The most that each fraction can be, shape (n,).
        reach: The SNR with which each is heard at full budget, and at least 1; shape (n,).
        may_miss: Which margins are of limits that cannot be enforced, such as minimum rates.
    """

    def __init__(self, sample: Problem, form: Form) -> None:
        self.sample, self.form, pattern = sample, form, form.even()
        self.shape, self.size = pattern.shape[1:], pattern.size
        self.users = form.rates(pattern).shape[1]
        alone = _PAST_ANY_BUDGET * np.eye(self.size)
        self.ceiling = self._at(lambda form, x: form.project(x, smooth=True), alone).diagonal()
        loud = form.direct[0] if form.direct.shape == pattern.shape else np.ones(self.shape)
        self.reach = np.maximum(loud, 1.0).ravel()
        limits = [limit for limit in form.limits if limit.SMOOTH]
        missed = [np.full(limit.margin(pattern).size, not limit.ENFORCED) for limit in limits]
        self.may_miss = np.concatenate(missed)

    def _copies(self, count: int) -> Form:
        return self.sample[np.zeros(count, int)].form()

    def _at(self, formula: Callable[[Any, FloatArray], FloatArray], x: FloatArray) -> FloatArray:
        """Return a formula of a form and fractions, at each row of `x`."""
        pieces = math.ceil(len(x) * self.form.snr.size / PIECE_VALUES)
        parts = [part.reshape(-1, *self.shape) for part in np.array_split(x, min(pieces, len(x)))]
        return np.concatenate([formula(self._copies(len(p)), p) for p in parts]).reshape(len(x), -1)

    @staticmethod
    def _terms(form: Form, fraction: FloatArray) -> FloatArray:
        margins = [limit.margin(fraction) for limit in form.limits if limit.SMOOTH]
        return np.hstack([form.rates(fraction), form.power(fraction), *margins])

    def terms(self, x: FloatArray) -> FloatArray:
        """Return the terms at `x`, shape (terms,)."""
        return self._terms(self.form, x.reshape(1, *self.shape))[0]

    def jacobian(self, x: FloatArray) -> FloatArray:
        """Return each term's derivative by each fraction, shape (terms, n)."""
        steps = _STEP * (np.abs(x) + 1.0 / self.reach)
        return (self._at(self._terms, x + np.diag(steps)) - self.terms(x)).T / steps


def _slopes(signal: FloatArray, disturbance: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return log2(1 + S/D) differentiated by S, and by −D."""
    nats = math.log(2.0)
    return 1.0 / (nats * (disturbance + signal)), interference_price(signal, disturbance) / nats


def _link_jacobian(form: InterferenceForm, fraction: FloatArray) -> FloatArray:
    gain, loss = _slopes(form.direct * fraction, form.disturbance(fraction[:, np.newaxis])[:, 0])
    return np.diag((form.direct * gain)[0]) - form.cross[0] * loss.T


def _pair_jacobian(form: D2DForm, fraction: FloatArray) -> FloatArray:
    gain, loss = _slopes(form.direct * fraction, form.disturbance(fraction))
    own = np.eye(fraction.shape[1])[..., np.newaxis] * (form.direct * gain)
    return own - form.cross[0] * loss[0, :, np.newaxis]


def _cell_jacobian(form: MultiCellForm, fraction: FloatArray) -> FloatArray:
    gain, loss = _slopes(form.direct * fraction, form.disturbance(fraction))
    own = np.eye(fraction.shape[1])[..., np.newaxis] * (form.direct * gain)
    others = form.airtime[0] @ (form.cross[0] * loss[0, :, np.newaxis])
    return form.shares[0, :, np.newaxis, np.newaxis] * (own - others)


_RATE_JACOBIANS: dict[type[Form], Callable[[Any, FloatArray], FloatArray]] = {
    InterferenceForm: _link_jacobian,
    D2DForm: _pair_jacobian,
    MultiCellForm: _cell_jacobian,
}
"""Each gives one sample's ∂R_k/∂x, with k first."""


class _Analytic(Smooth):
    """Every term is linear in the fractions and the rates, whose derivatives are known.

    A cap on a rate becomes a limit instead, which loses nothing and has no kink.
    """

    def __init__(self, sample: Problem, form: Any) -> None:
        least, most = getattr(form, "min_rate", None), getattr(form, "max_rate", None)
        super().__init__(sample, form if most is None else replace(form, max_rate=None))
        budgets = [limit for limit in form.limits if isinstance(limit, Budget)]
        self._linear = self._at(
            lambda form, x: np.hstack([form.power(x), *(-budget.load(x) for budget in budgets)]),
            np.eye(self.size),
        ).T
        self._offset = 1.0 * (np.arange(len(self._linear)) >= self.users)
        # The rates' margins are R/min_rate − 1 and 1 − R/max_rate.
        bounds = [(sign, rate[0]) for sign, rate in ((1, least), (-1, most)) if rate is not None]
        rows = [sign * np.diag(1.0 / (rate + TINY))[rate > 0] for sign, rate in bounds]
        self._by_rate = np.vstack([np.empty((0, self.users)), *rows])
        self._signs = np.sign(self._by_rate.sum(axis=1))
        self.may_miss = np.repeat([False, True], [len(self._linear) - self.users, len(self._signs)])

    def _copies(self, count: int) -> Form:
        return self.form  # it broadcasts

    def terms(self, x: FloatArray) -> FloatArray:
        rates = self.form.rates(x.reshape(1, *self.shape))[0]
        margins = self._by_rate @ rates - self._signs
        return np.concatenate([rates, self._linear @ x + self._offset, margins])

    def jacobian(self, x: FloatArray) -> FloatArray:
        rates = _RATE_JACOBIANS[type(self.form)](self.form, x.reshape(1, *self.shape))
        rates = rates.reshape(self.users, -1)
        return np.vstack([rates, self._linear, self._by_rate @ rates])


def smooth(sample: Problem) -> Smooth:
    """Return a one-sample problem as a function, with analytic derivatives if they are known."""
    form = sample.form()
    return (_Analytic if type(form) in _RATE_JACOBIANS else Smooth)(sample, form)
