"""The convex objectives of Interference as geometric programs, for CVXPY.

In y = ln x, each link's ln SINR = ln d + y − ln(1 + Σ F·eʸ) is concave (Chiang, Tan, Palomar,
O'Neill and Julian, 2007). A rate of r nats needs the SINR eʳ − 1 = Σ rⁿ/n!, a posynomial in r.
"""

import math
from typing import Any

import numpy as np

from solvers.problems.interference import InterferenceForm

OBJECTIVES = ("max-min", "proportional-fair", "power")

_NATS = math.log(2.0)


def _log_sinr_needed(log_rate: Any, most: float) -> Any:
    """Return ln(eʳ − 1) from ln r, with enough of the series for any r up to `most`."""
    import cvxpy as cp

    orders = np.arange(1, 12 + math.ceil(most + 6 * math.sqrt(most)))
    return cp.log_sum_exp(orders * log_rate - np.cumsum(np.log(orders)))


def geometric_program(form: InterferenceForm) -> tuple[Any, Any, Any]:
    """Return one sample's CVXPY problem, its variable y, and the links that y stands for.

    The others stay off, as they need no rate. If that is all of them, there is no problem.
    """
    import cvxpy as cp

    goal, zeros = form.objective.key, np.zeros(form.direct.shape[1])
    weights = zeros if goal == "power" else (form.weights * form.reachable)[0]
    least = zeros if form.min_rate is None else (form.min_rate * form.reachable)[0]
    links = np.flatnonzero((weights > 0) | (least > 0))
    if not len(links):
        return None, None, links
    y, log_rate = cp.Variable(len(links)), cp.Variable(len(links))
    constraints = [y <= 0]
    for at, k in enumerate(links):
        cross = form.cross[0, k, links]
        heard = cp.hstack([0.0, *(y[j] + math.log(cross[j]) for j in np.flatnonzero(cross))])
        log_sinr = math.log(form.direct[0, k]) + y[at] - cp.log_sum_exp(heard)
        if least[k] > 0:
            constraints.append(log_sinr >= math.log(math.expm1(_NATS * min(least[k], 1e3))))
        if weights[k] > 0:
            most = math.log1p(form.direct[0, k])
            constraints.append(log_sinr >= _log_sinr_needed(log_rate[at], most))
    if form.max_rate is not None:
        constraints.append(log_rate <= np.log(_NATS * form.max_rate[0, links]))
    if form.portion is not None:
        constraints.append(np.unique(form.shared[0][:, links], axis=0) @ cp.exp(y) <= 1)
    served = np.flatnonzero(weights[links])
    weights = weights[links][served]
    if goal == "power":
        cost = cp.log_sum_exp(y + np.log(form.budget[0, links]))
    elif goal == "max-min" and len(served):
        cost = cp.max(np.log(weights) - log_rate[served])
    else:
        cost = -(weights / weights.sum()) @ log_rate[served] if len(served) else 0.0
    return cp.Problem(cp.Minimize(cost), constraints), y, links
