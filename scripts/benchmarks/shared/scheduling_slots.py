"""Slots in time order for the schedulers, and the weights that fairness gives them."""

import numpy as np

import rrmzoo
import solvers
from rrmzoo.fairness import ProportionalFair
from solvers.arrays import FloatArray
from solvers.problems import Problem

DOPPLER_HZ = 40.0


def cellular(seed: int, slots: int) -> Problem:
    """Return one drop of 70 users in 7 `cellular` cells, with a cap of 7.4 bit/s/Hz."""
    options = {"stations": 7, "users": 70, "doppler_hz": DOPPLER_HZ}
    cells = rrmzoo.generate("cellular", samples=slots, seed=seed, **options)
    kept = {name: getattr(cells, name) for name in ("noise", "max_power", "serving")}
    return solvers.MultiCellOFDMA(cells.gain, max_rate=7.4, **kept)


def sectors(seed: int, slots: int) -> Problem:
    """Return one drop of `sectors`."""
    return rrmzoo.generate("sectors", samples=slots, seed=seed, doppler_hz=DOPPLER_HZ)


def with_fair_weights(slots: Problem) -> Problem:
    """Return the slots with the weights that they get while fair `solve` serves them."""
    weights = []

    def solve(slot: Problem) -> FloatArray:
        weights.append(slot.weights)
        return solvers.solve(slot)

    ProportionalFair(solve).allocate(slots)
    return slots.replace(weights=np.array(weights))
