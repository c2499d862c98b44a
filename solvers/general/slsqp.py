"""SciPy's SLSQP with analytic gradients: the general-purpose yardstick."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from solvers.arrays import BoolArray, FloatArray
from solvers.d2d.pairs import as_pairs
from solvers.errors import InputError, SolverError
from solvers.general.baselines import equal_power
from solvers.general.gradients import efficiency_gradient, multicell_gradient, rate_jacobian
from solvers.problems import D2D, Interference, MultiCell
from solvers.problems.d2d import OBJECTIVES, D2DForm
from solvers.problems.limits import TOLERANCE
from solvers.problems.multi_cell import MultiCellForm
from solvers.registry import Scope, serves

Smooth: TypeAlias = tuple[Callable[[FloatArray], Any], Callable[[FloatArray], FloatArray]]
"""A function and its derivative."""

MAX_POWERS = 4096
"""The most powers in a sample: SLSQP's memory grows with their square, its time with their cube."""
MAX_ITERATIONS = 5000
_ATTEMPTS = 6
_ACCURACY = 1e-9


def _seconds(problem: MultiCell | Interference | D2D) -> float:
    powers = math.prod(problem.power_shape[1:])
    return 0.01 + 5e-4 * powers + 1e-7 * powers**3


@serves(MultiCell, Interference, Scope(D2D, OBJECTIVES), seconds=_seconds)
def slsqp(problem: MultiCell | Interference | D2D) -> FloatArray:
    """Return the local optimum that SLSQP reaches from equal power, one sample at a time.

    On D2D it first raises the worst rate to its minimum. Where that stops short, the answer is
    that best effort, within the budgets and the interference limit, and `feasible` says False.

    Raises:
        SolverError: If a sample does not converge.
    """
    powers = math.prod(problem.power_shape[1:])
    if powers > MAX_POWERS:
        raise InputError(
            f"slsqp takes at most {MAX_POWERS:,} powers a sample, not {powers:,}; use solve."
        )
    fraction = problem.to_fractions(equal_power(problem))
    for index in range(len(problem)):
        rows = slice(index, index + 1)
        form, start = problem[rows].form(), fraction[rows]
        try:
            if isinstance(form, MultiCellForm):
                found = _solve_cells(form, start)
            else:
                found = _solve_pairs(*as_pairs(form), start)
        except SolverError as error:
            raise SolverError(f"slsqp failed on sample {index}: {error}; use solve.") from None
        fraction[rows] = form.project(found.reshape(start.shape))
    return problem.as_given(problem.to_watts(fraction))


def _minimise(cost: Smooth, slack: Smooth, start: FloatArray, upper: FloatArray) -> FloatArray:
    """Minimise `cost` over 0 ≤ x ≤ `upper` with `slack` ≥ 0.

    A run that breaks down resumes just inside the budgets, with a fresh Hessian.
    """
    from scipy.optimize import Bounds, minimize

    point = start
    for attempt in range(_ATTEMPTS):
        result = minimize(
            cost[0],
            point,
            jac=cost[1],
            method="SLSQP",
            bounds=Bounds(0.0, upper),
            constraints={"type": "ineq", "fun": slack[0], "jac": slack[1]},
            options={"maxiter": MAX_ITERATIONS, "ftol": _ACCURACY * 3**attempt},
        )
        point = np.clip(result.x, 0.0, upper)
        if result.success:
            return point
        point = point * (1.0 - 1e-3)
    raise SolverError(result.message.lower())


def _solve_cells(form: MultiCellForm, start: FloatArray) -> FloatArray:
    """Work in units of the even split, with the cost scaled so that its curvature is near 1."""
    unit = 1.0 / start.shape[-1]
    initial = form.sum_rate(start)[0]
    if initial == 0.0:
        return np.zeros_like(start)
    scale = -max(1.0 / form.shares.max(), start.size / initial)
    loads = unit * np.repeat(form.airtime[0].T, start.shape[-1], axis=1)

    def fraction(x: FloatArray) -> FloatArray:
        return unit * x.reshape(start.shape)

    cost: Smooth = (
        lambda x: scale * form.sum_rate(fraction(x))[0],
        lambda x: scale * unit * multicell_gradient(form, fraction(x)).ravel(),
    )
    slack: Smooth = (lambda x: 1.0 - loads @ x, lambda x: -loads)
    even = start.ravel() / unit
    try:  # the budgets imply upper bounds, which slow SLSQP down but stop a run that strays
        return fraction(_minimise(cost, slack, even, np.full(start.size, np.inf)))
    except SolverError:
        return fraction(_minimise(cost, slack, even, 1.0 / np.maximum(loads.max(axis=0), 1e-12)))


def _solve_pairs(form: D2DForm, weights: FloatArray, start: FloatArray) -> FloatArray:
    """Work in x = ln(1 + reach·fraction): logarithmic where a power is heard, and zero at zero."""
    _, pairs, channels = form.leak.shape
    reach = np.maximum(np.maximum(form.snr.max(axis=1), form.leak), 1.0).ravel()
    upper = np.log1p(reach / np.maximum(form.leak.ravel(), 1.0))
    loads = np.vstack(
        [
            np.repeat(np.eye(pairs), channels, axis=1),
            np.tile(np.eye(channels), pairs) * form.leak.ravel(),
        ]
    )
    needy = form.min_rate[0] > 0.0
    needs = form.min_rate[0, needy]

    def fraction(x: FloatArray) -> FloatArray:
        return (np.expm1(x) / reach).reshape(form.leak.shape)

    def pace(x: FloatArray) -> FloatArray:
        return np.exp(x) / reach

    def slack(x: FloatArray) -> FloatArray:
        chosen = fraction(x)
        return np.append(1.0 - loads @ chosen.ravel(), form.rates(chosen)[0, needy] / needs - 1.0)

    def slack_jacobian(x: FloatArray) -> FloatArray:
        rates = rate_jacobian(form, fraction(x))[0, needy].reshape(-1, x.size)
        return np.vstack([-loads, rates / needs[:, np.newaxis]]) * pace(x)

    point = np.minimum(np.log1p(reach * start.ravel()), upper)
    if slack(point).min() < -TOLERANCE:
        is_rate = np.arange(len(loads) + len(needs)) >= len(loads)
        point = _close_shortfall((slack, slack_jacobian), is_rate, point, upper)
        if slack(point).min() < -TOLERANCE:
            return fraction(point)
    value, gradient = _objective(form, weights)
    if value(fraction(point)) == 0.0 or (form.pursues("power")[0] and not needy.any()):
        return np.zeros_like(start)
    sign = 1.0 if form.pursues("power")[0] else -10.0

    def cost(scale: float) -> Smooth:
        return (
            lambda x: scale * value(fraction(x)),
            lambda x: scale * gradient(fraction(x)).ravel() * pace(x),
        )

    for _ in range(_ATTEMPTS):  # SLSQP's accuracy is absolute, so rescale as the value moves
        before = value(fraction(point))
        point = _minimise(cost(sign / before), (slack, slack_jacobian), point, upper)
        if 0.1 < value(fraction(point)) / before < 10.0:
            return fraction(point)
    raise SolverError("the objective does not settle")


def _close_shortfall(
    slack: Smooth, is_rate: BoolArray, start: FloatArray, upper: FloatArray
) -> FloatArray:
    """Minimise the largest relative shortfall of a rate, which is one more variable."""
    last = np.append(np.zeros_like(start), 1.0)
    eased: Smooth = (
        lambda x: slack[0](x[:-1]) + is_rate * x[-1],
        lambda x: np.column_stack([slack[1](x[:-1]), is_rate]),
    )
    cost: Smooth = (lambda x: 10.0 * x[-1], lambda x: 10.0 * last)
    shortfall = -slack[0](start).min()
    return _minimise(cost, eased, np.append(start, shortfall), np.append(upper, np.inf))[:-1]


def _objective(form: D2DForm, weights: FloatArray) -> Smooth:
    if form.pursues("power")[0]:
        slope = np.broadcast_to(form.budget[..., np.newaxis], form.leak.shape)
        return lambda fraction: form.total_power(fraction)[0], lambda fraction: slope
    if form.pursues("efficiency")[0]:
        return (
            lambda fraction: form.efficiency(fraction)[0],
            lambda fraction: efficiency_gradient(form, fraction),
        )
    return (
        lambda fraction: weights[0] @ form.rates(fraction)[0],
        lambda fraction: np.einsum("sk,skjm->sjm", weights, rate_jacobian(form, fraction)),
    )
