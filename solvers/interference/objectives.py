"""`solve` on Interference, for every objective and limit but the plain weighted sum rate."""

import functools

import numpy as np

from solvers.arrays import TINY, BoolArray, FloatArray
from solvers.general.ascent import as_network, ascend_all
from solvers.general.baselines import even_fractions
from solvers.general.choosing import best_of
from solvers.general.kernels.state import Network, Plan
from solvers.general.search import allocate, search
from solvers.interference.balancing import balance, lift
from solvers.interference.kernels.tiles import Links
from solvers.interference.search import search_links
from solvers.problems import Interference
from solvers.problems.interference import NO_CAP, InterferenceForm
from solvers.problems.limits import TOLERANCE
from solvers.registry import serves
from solvers.scope import Scope

CONTINUOUS = ("min_rate", "max_rate", "total_power", "self_gain")
FINE = Plan(phases=5, steps=14, sharpness=16.0, floor=1e-2, tolerance=1e-5)
"""The limits need not hold to the last digit, as `_repaired` meets them exactly."""
_CONCAVE = Plan(phases=40, steps=40, sharpness=8.0, floor=0.1, tolerance=1e-5)
_QUICK_GRAIN = 2**16
"""The gains in a piece that repay the NumPy calls of a solver without a search."""


def link_network(form: InterferenceForm) -> Network:
    """Return the links as the kernels take them."""
    shared = None
    if form.portion is not None:
        groups = np.zeros(form.portion.shape) if form.groups is None else form.groups
        first = (groups[:, :, np.newaxis] == groups[:, np.newaxis]).argmax(axis=-1)
        numbers = np.cumsum(first == np.arange(first.shape[1]), axis=1) - 1
        shared = np.take_along_axis(numbers, first, 1)[:, np.newaxis], form.portion[:, np.newaxis]
    least = 0.0 if form.min_rate is None else form.min_rate
    most = 0.0 if form.max_rate is None else form.max_rate * (form.max_rate < NO_CAP)
    return as_network(
        form, form.direct[:, np.newaxis], form.cross[:, np.newaxis], shared, least, most
    )


def _least_power(form: InterferenceForm) -> FloatArray:
    """Return the least powers for the minimum rates, or else for the largest share of them all."""
    nothing = np.zeros(form.direct.shape)
    if form.min_rate is None:
        return nothing
    return balance(form, form.min_rate * form.reachable, nothing, 1.0)


def _floor(form: InterferenceForm) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Return `_least_power`, the minimum rates, and whether they can be met, shape (S, 1).

    The rates are zero where they cannot, and elsewhere no higher than `_least_power` gives.
    """
    least, wanted = _least_power(form), form.min_rate * form.reachable
    floor = np.minimum(form.rates(least), wanted)
    met = (floor >= (1.0 - TOLERANCE) * wanted).all(axis=1, keepdims=True)
    return least, floor * met, met


def _max_min(form: InterferenceForm) -> FloatArray:
    weights = form.weights * form.reachable
    most = np.inf if form.max_rate is None else form.max_rate / np.maximum(weights, TINY)
    most = np.min(np.where(weights > 0.0, most, np.inf), axis=1, keepdims=True)
    if form.min_rate is None:
        return balance(form, weights, np.zeros(weights.shape), most)
    least, floor, met = _floor(form)
    found = balance(form, weights, floor, most)
    if (short := met & ~form.satisfied(found)[:, np.newaxis]).any():  # by rounding, past 150 dB
        found = np.where(short, lift(form, found, least, floor), found)
    return np.where(met, found, least)


def _repaired(form: InterferenceForm, fraction: FloatArray) -> FloatArray:
    """Return fractions near these that meet every limit; without a solution, `_least_power`."""
    fraction = form.project(fraction)
    if form.min_rate is None:
        return fraction
    least, floor, met = _floor(form)
    return np.where(met, lift(form, fraction, least, floor), least)


def _proportional_fair(form: InterferenceForm) -> FloatArray:
    # Minimum rates that can barely be met make long flat valleys, which a loose plan stops in.
    plan = _CONCAVE if form.min_rate is None else _CONCAVE._replace(tolerance=1e-8)
    even = even_fractions(form)[..., np.newaxis]
    found = ascend_all(form, link_network(form), lambda one, rows: one.run(plan, even[rows]))
    return _repaired(form, found.leader)


def _searched(form: InterferenceForm, rounds: float) -> FloatArray:
    plain = search_links(Links(form.snr, weights=form.weights))
    seeds = [even_fractions(form), form.project(plain.astype(np.float64))]
    if not form.objective.built_in:  # it may have the kinks of a minimum, which stall an ascent
        seeds.append(_max_min(form))
    best, _, leader = search(form, link_network(form), seeds, rounds, FINE)
    return best_of(form, [_repaired(form, leader), form.project(best), *seeds])


@serves(Scope(Interference, ("power",), None), name="solve")
def least_power(problem: Interference, effort: float) -> FloatArray:
    """Return the exact optimum."""
    return allocate(problem, _least_power, _QUICK_GRAIN)


@serves(Scope(Interference, ("max-min",), None), name="solve")
def max_min(problem: Interference, effort: float) -> FloatArray:
    """Return the exact optimum, with the least power that reaches it."""
    return allocate(problem, _max_min, _QUICK_GRAIN)


@serves(Scope(Interference, ("proportional-fair",), None), name="solve")
def proportional_fair(problem: Interference, effort: float) -> FloatArray:
    """Return the optimum, which one ascent finds: Σ w·ln R is concave in the powers' logarithms."""
    return allocate(problem, _proportional_fair, _QUICK_GRAIN // 4)


@serves(Scope(Interference, ("rate",), CONTINUOUS), name="solve")
def limited_sum_rate(problem: Interference, effort: float) -> FloatArray:
    """Return the best local optimum found. The sum rate has the most, so it gets more rounds."""
    rounds = 6 * (problem.shape[1] / 10) ** 0.25
    return allocate(problem, functools.partial(_searched, rounds=effort * rounds))


@serves(Scope(Interference, None, CONTINUOUS), name="solve")
def any_objective(problem: Interference, effort: float) -> FloatArray:
    """Return the best local optimum found.

    Numerical marginals cost K times those of a built-in objective, so their rounds do not grow.
    """
    rounds = 3 * (problem.shape[1] / 10) ** (0.25 if problem.objective.built_in else 0.0)
    return allocate(problem, functools.partial(_searched, rounds=effort * rounds))
