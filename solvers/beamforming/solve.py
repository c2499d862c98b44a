"""The cases of `solve` for Beamforming. Each finds the powers of the dual uplink."""

import math

import numpy as np

from solvers.arrays import BoolArray, FloatArray, as_complex
from solvers.beamforming.ascent import ascend
from solvers.beamforming.balancing import balanced_powers, floored_powers
from solvers.beamforming.duality import ComplexArray, Uplink, capped
from solvers.beamforming.pieces import beams_in_pieces, largest_weight
from solvers.beamforming.search import moves_a_start, searched_powers
from solvers.problems.beamforming import Beamforming, BeamformingForm
from solvers.registry import serves
from solvers.scope import Scope

_ASCENT_STEPS = 40


@serves(Beamforming, name="solve")
def largest_sum_rate(problem: Beamforming, effort: float) -> ComplexArray:
    """Return beams that come close to the largest weighted sum rate."""

    def beams(form: BeamformingForm, _: slice) -> ComplexArray:
        return Uplink.at(capped(as_complex(form.snr)), searched_powers(form, effort)).beams()

    return beams_in_pieces(problem, beams, 50 + 10 * effort * moves_a_start(problem.shape[1]))


def _least_power(form: BeamformingForm) -> tuple[FloatArray, BoolArray, FloatArray]:
    """Meet the minimum rates with the least power, or else the largest equal share of them.

    Returns:
        The uplink powers (S, U); whether they meet the rates, (S, 1); and the rates in nats
        where they do, with zeros elsewhere.
    """
    floors = np.zeros(form.weights.shape) if form.min_rate is None else math.log(2) * form.min_rate
    powers, share = balanced_powers(as_complex(form.snr), floors, 1.0)
    met = share[:, np.newaxis] > 1 - 1e-9
    return powers, met, floors * met


@serves(Scope(Beamforming, ("power", "max-min"), ("min_rate",)), name="solve")
def exact_by_duality(problem: Beamforming, effort: float) -> ComplexArray:
    """Return the beams with the least power or the highest worst rate, at any effort."""

    def beams(form: BeamformingForm, _: slice) -> ComplexArray:
        channel, (powers, met, floors) = as_complex(form.snr), _least_power(form)
        if not problem.minimised:
            fairest = floored_powers(channel, form.weights / largest_weight(form), floors, np.inf)
            powers = np.where(met, fairest, powers)
        return Uplink.at(channel, powers).beams()

    return beams_in_pieces(problem, beams, 50)


@serves(Scope(Beamforming, None, ("min_rate",)), name="solve")
def best_by_ascent(problem: Beamforming, effort: float) -> ComplexArray:
    """Return the best of the local optima near the largest sum rate and near equal powers."""
    steps = math.ceil(effort * _ASCENT_STEPS)

    def beams(form: BeamformingForm, _: slice) -> ComplexArray:
        channel, (least, met, floors) = as_complex(form.snr), _least_power(form)
        starts = searched_powers(form, effort), np.full(least.shape, 1 / least.shape[1])
        (greedy, first), (fair, second) = (
            ascend(form, np.log1p(Uplink.at(channel, start).sinr), floors, steps)
            for start in starts
        )
        best = np.where((first >= second)[:, np.newaxis], greedy, fair)
        return Uplink.at(channel, np.where(met, best, least)).beams()

    return beams_in_pieces(problem, beams, 50 + 50 * steps)
