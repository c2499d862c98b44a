"""What the ascent knows of a sample, for sixteen starts at once: one in each lane.

K links use M channels. Power m·K + k is link k's fraction of its budget on channel m. The
objective and the limits read only the Q = 2K + G *levels*: each link's rate, then each link's sum
of fractions, then the load on each of G shared budgets.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.problems.limits import TOLERANCE
from solvers.support.lanes import WIDTH, aligned_zeros

MEMORY = 4
"""The steps that L-BFGS remembers."""
TINY = 1e-100
SLACK = 0.4 * TOLERANCE
"""The VIOLATION that counts as none: a rate keeps its minimum even as budgets are then enforced."""

# Rows of `State.powers`. Each of the first four is followed by the same for the TRIAL.
POINT, TRIAL, SLOPE, TRIAL_SLOPE, UNIT, TRIAL_UNIT, INVERSE, TRIAL_INVERSE = range(8)
DISTURBANCE, PRICE, COST, BEND, DIRECTION = range(8, 13)
RECORD = 13
"""The best point of each lane that has met every bound."""
STEPS, CHANGES = 14, 14 + MEMORY

# Rows of `State.levels`.
LOWER, UPPER, FAIR = range(3)
"""The multipliers of a level's bounds, which have the same rows in `Network.bounds`."""
LEVEL, MARGINAL, PULL, CURVE = range(3, 7)
"""MARGINAL is the objective's derivative, PULL the merit's, and CURVE minus the merit's second."""

# Rows of `State.lanes`.
VALUE, MERIT, VIOLATION, RESIDUAL, SCALE, MARGIN, TARGET, SHARPNESS = range(8)
LENGTH, GAMMA, PROMISE, RECORD_VALUE, STANDING = range(8, 13)
RHOS, ALPHAS = 13, 13 + MEMORY

# Entries of `State.clock`.
PHASE, STEP, TURN, DONE = range(4)

# The versions of the cross SNRs in `Network.cross`: F, Fᵀ, and Fᵀ squared entry by entry.
HEARD, CAUSED, CAUSED_SQUARED = range(3)
# Rows of `Network.terms`.
WEIGHT, BUDGET, CIRCUIT = range(3)


class Network(NamedTuple):
    """A batch of problems as plain arrays. The shapes leave out the sample axis."""

    cross: FloatArray  # (3, M·K, K) the SNRs F that count as interference, a link's own among them
    direct: FloatArray  # (M·K,) the wanted SNRs d
    ceiling: FloatArray  # (M·K,) the bound that no step takes a power past
    group: NDArray[np.int64]  # (M·K,) the shared budget that each power draws on
    load: FloatArray  # (M·K,) how much of that budget a fraction of 1 takes
    bounds: FloatArray  # (3, Q) each level's least and most, and its weight in max-min; 0 for none
    terms: FloatArray  # (3, K) what the built-in objectives need of each link

    def take(self, rows: slice | NDArray) -> "Network":
        """Return some of the samples."""
        return Network._make(array[rows] for array in self)


class State(NamedTuple):
    """The ascent's arrays, which let it stop after any turn and resume."""

    powers: FloatArray  # (rows, M·K, 16)
    levels: FloatArray  # (rows, Q, 16)
    lanes: FloatArray  # (rows, 16)
    clock: NDArray[np.int64]  # (4,)


def new_state(network: Network) -> State:
    samples, size = network.direct.shape
    state = State(
        aligned_zeros(samples, CHANGES + MEMORY, size, WIDTH, dtype=float),
        aligned_zeros(samples, CURVE + 1, network.bounds.shape[2], WIDTH, dtype=float),
        aligned_zeros(samples, ALPHAS + MEMORY, WIDTH, dtype=float),
        np.zeros((samples, DONE + 1), dtype=np.int64),
    )
    state.lanes[:, RECORD_VALUE] = -np.inf
    return state


class Plan(NamedTuple):
    """How far one ascent goes.

    Attributes:
        phases: The most updates of the multipliers.
        steps: The most steps between two updates.
        sharpness: The penalties' η in the first phase.
        floor: The least first multiplier, as a share of one link's part in the objective.
        tolerance: The relative gain that is not worth another phase.
    """

    phases: int
    steps: int
    sharpness: float
    floor: float
    tolerance: float
