"""The ascent to local optima: phases of L-BFGS steps on the merit, each with new multipliers."""

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.general.kernels.goals import GIVEN, MAX_MIN, appraise
from solvers.general.kernels.penalties import penalise, renew
from solvers.general.kernels.physics import clip_to_rates, differentiate, measure
from solvers.general.kernels.quasi_newton import accept, forget, propose, remember
from solvers.general.kernels.state import (
    DONE,
    FAIR,
    LOWER,
    MEMORY,
    MERIT,
    PHASE,
    POINT,
    PROMISE,
    RECORD,
    RECORD_VALUE,
    RESIDUAL,
    SCALE,
    SLACK,
    STANDING,
    STEP,
    TINY,
    TRIAL,
    TURN,
    UPPER,
    VALUE,
    VIOLATION,
    Network,
    Plan,
    State,
)
from solvers.support.compiling import kernel
from solvers.support.lanes import bits, largest, load, store, where

_WITHIN_REACH = 0.02
"""A lane is waited for if, but for its PROMISE, it trails by less than this of one link's part."""
_CLIPS = 2
"""How often a start is clipped to its rates."""
_INFEASIBLE = 100.0
"""A RESIDUAL this many times SCALE shows multipliers that grow without end."""
_VIOLATION_A_TOLERANCE = 30.0
"""The VIOLATION at which an ascent may end, over its plan's tolerance."""


@kernel
def _keep_record(powers: FloatArray, lanes: FloatArray) -> None:
    value = where(load(lanes, (VIOLATION, 0)) < SLACK, load(lanes, (VALUE, 0)), -np.inf)
    record = load(lanes, (RECORD_VALUE, 0))
    if bits(value > record):
        store(lanes, (RECORD_VALUE, 0), where(value > record, value, record))
        for i in range(powers.shape[1]):
            kept = where(value > record, load(powers, (TRIAL, i, 0)), load(powers, (RECORD, i, 0)))
            store(powers, (RECORD, i, 0), kept)


@kernel
def _advance_clock(lanes: FloatArray, clock: NDArray, plan: Plan, links: int) -> None:
    """Count a step, and end the phase or the ascent if no lane that may still win needs it.

    A lane's STANDING is its merit. Lanes that cannot meet the limits come last, by VIOLATION.
    """
    merit, scale = load(lanes, (MERIT, 0)), load(lanes, (SCALE, 0))
    promise, residual = load(lanes, (PROMISE, 0)), load(lanes, (RESIDUAL, 0))
    violation = load(lanes, (VIOLATION, 0))
    lost = where(violation > SLACK, residual, 0) > _INFEASIBLE * scale
    standing = where(lost, (violation + 3) * (-1 / TINY), merit)
    store(lanes, (STANDING, 0), standing)
    hopeful = ~bits(standing + 3 * promise + (_WITHIN_REACH / links) * scale < largest(standing))
    if clock[STEP] == 0 and clock[PHASE] > 0:
        unsettled = bits(residual + promise > plan.tolerance * scale)
        unsettled |= bits(violation > _VIOLATION_A_TOLERANCE * plan.tolerance)
        unsettled &= ~bits(lost)
        clock[DONE] = clock[PHASE] == plan.phases or not hopeful & unsettled
    clock[STEP] += 1
    # A violation is of the first order in the distance to the optimum, and a gain of the second.
    worth = where(residual > 0, residual * residual / scale, plan.tolerance * scale)
    climbing = bits(promise > 0.1 * worth + (_VIOLATION_A_TOLERANCE * plan.tolerance) ** 2 * scale)
    if clock[STEP] > plan.steps or (clock[STEP] > 1 and not hopeful & climbing):
        clock[STEP] = 0
        clock[PHASE] += 1


@kernel
def ascend(
    networks: Network, states: State, goal: int, plan: Plan, turns: int, stop: NDArray
) -> None:
    """Take up to `turns` turns on each sample that is not DONE, or until `stop[0]` is set.

    A clock of zeros starts from the TRIAL and the multipliers that the state holds. A turn ends
    by measuring the next TRIAL's levels, so that the caller can appraise a GIVEN objective.
    When a sample is DONE, its STANDING and VIOLATION are those of its POINT.
    """
    for s in range(len(states.clock)):
        cross, direct, ceiling, group, share, bounds, terms = networks
        bounds, terms, links = bounds[s], terms[s], terms.shape[2]
        network = Network(cross[s], direct[s], ceiling[s], group[s], share[s], bounds, terms)
        powers, levels, lanes = states.powers[s], states.levels[s], states.lanes[s]
        clock, bent = states.clock[s], False
        for k in range(links):
            bent |= bounds[LOWER, k] + bounds[UPPER, k] + bounds[FAIR, k] > 0.0
        for _ in range(turns):
            if clock[DONE] or stop[0]:
                break
            if clock[TURN] == 0:
                for _ in range(_CLIPS if bent and len(network.direct) == links else 0):
                    measure(network, powers, levels)
                    clip_to_rates(network, powers)
                forget(lanes)
                clock[TURN] = 1
            else:
                if goal != GIVEN:
                    appraise(goal, terms, levels, lanes)
                fresh = clock[STEP] == 0
                if fresh:
                    renew(bounds, levels, lanes, links, plan, clock[PHASE] == 0)
                merit = penalise(bounds, levels, lanes, goal == MAX_MIN)
                differentiate(network, powers, levels, bent)
                if fresh:
                    _keep_record(powers, lanes)
                else:
                    clock[TURN] += 1
                    remember(powers, lanes, merit, clock[TURN] % MEMORY)
                accept(powers, lanes, merit, fresh)
                propose(network.ceiling, powers, lanes, clock[TURN] % MEMORY)
                _advance_clock(lanes, clock, plan, links)
                if clock[STEP] == 0:
                    for i in range(powers.shape[1]):
                        store(powers, (TRIAL, i, 0), load(powers, (POINT, i, 0)))
            if not clock[DONE]:
                measure(network, powers, levels)
