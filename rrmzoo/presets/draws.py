"""Draws and trials that paper 1's single-cell presets share."""

import numpy as np

from rrmzoo.presets.preset import Draw
from rrmzoo.units import from_db
from solvers.problems import Problem

BUDGET_SPREAD_DB = (-15.0, 5.0)
SPREAD_BUDGETS = "Half of the samples have their budget moved by −15 to +5 dB."


def with_spread_budgets(draw: Draw) -> Draw:
    """Return a draw in which half of the samples have a budget within `BUDGET_SPREAD_DB`."""

    def spread(samples: int, seed: int) -> Problem:
        problem, rng = draw(samples, seed), np.random.default_rng([seed, 1])
        change_db = rng.uniform(*BUDGET_SPREAD_DB, samples) * (rng.random(samples) < 0.5)
        return problem.replace(max_power=problem.max_power * from_db(change_db))

    return spread


def with_tenth_budget(draw: Draw) -> Draw:
    """Return a draw at 10 dB less power, where equal power is further from the optimum."""

    def weak(samples: int, seed: int) -> Problem:
        problem = draw(samples, seed)
        return problem.replace(max_power=0.1 * problem.max_power)

    return weak
