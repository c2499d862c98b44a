"""The built-in objectives for kernels: `solvers.problems.objectives` has them for arrays."""

from solvers.arrays import FloatArray
from solvers.general.kernels.state import BUDGET, CIRCUIT, LEVEL, MARGINAL, TINY, VALUE, WEIGHT
from solvers.support.compiling import kernel
from solvers.support.lanes import load, log1p, minimum, spread_double, store

COMPILED = ("rate", "max-min", "proportional-fair", "efficiency", "global-efficiency", "power")
RATE, MAX_MIN, PROPORTIONAL_FAIR, EFFICIENCY, GLOBAL_EFFICIENCY, POWER = range(len(COMPILED))
GIVEN = len(COMPILED)
"""Any other objective, whose VALUE and MARGINAL the caller fills in before each turn."""

_LEAST_RATE = 1e-30


@kernel
def appraise(goal: int, terms: FloatArray, levels: FloatArray, lanes: FloatArray) -> None:
    """Set VALUE, which is to be maximised, and its MARGINAL by each rate and each link's power.

    Proportional fairness is taken as Σ w·ln R. Max-min has no marginals: see `penalties`.
    """
    links = terms.shape[1]
    value, drawn = spread_double(1 / TINY if goal == MAX_MIN else 0.0), spread_double(0)
    if goal == GLOBAL_EFFICIENCY:
        for k in range(links):
            drawn += load(levels, (LEVEL, links + k, 0)) * terms[BUDGET, k] + terms[CIRCUIT, k]
    for k in range(links):
        weight, budget, rate = terms[WEIGHT, k], terms[BUDGET, k], load(levels, (LEVEL, k, 0))
        power = load(levels, (LEVEL, links + k, 0)) * budget
        per_rate = per_power = spread_double(0)
        if goal == MAX_MIN:
            value = minimum(rate * (1 / weight), value) if weight > 0.0 else value
        elif goal == PROPORTIONAL_FAIR:
            per_rate = weight / (rate + _LEAST_RATE)
            value += weight * log1p(rate * (1 / _LEAST_RATE))
        elif goal == POWER:
            per_power = spread_double(-1)
            value = value - power
        else:
            per_rate = spread_double(weight)
            if goal == GLOBAL_EFFICIENCY:
                per_rate = per_rate / drawn
            elif goal == EFFICIENCY:
                per_drawn = 1 / (power + terms[CIRCUIT, k])
                per_rate = per_rate * per_drawn
                per_power = 0 - per_rate * rate * per_drawn
            value += per_rate * rate
        store(levels, (MARGINAL, k, 0), per_rate)
        store(levels, (MARGINAL, links + k, 0), per_power * budget)
    if goal == GLOBAL_EFFICIENCY:
        per_power = 0 - value / drawn
        for k in range(links):
            store(levels, (MARGINAL, links + k, 0), per_power * terms[BUDGET, k])
    store(lanes, (VALUE, 0), value)
