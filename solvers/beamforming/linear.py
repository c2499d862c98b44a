"""The textbook's linear precoders (Peel, Hochwald and Swindlehurst, 2005).

Each is scaled as a whole to spend the budget, and ignores the weights and the objective. H is the
channel with each user's row divided by the root of its noise.
"""

import numpy as np

from solvers.arrays import as_complex
from solvers.beamforming.duality import ComplexArray, capped, mmse_beams, norms, spending_all, unit
from solvers.beamforming.pieces import beams_in_pieces
from solvers.problems.beamforming import Beamforming, BeamformingForm
from solvers.problems.problem import Problem
from solvers.registry import serves
from solvers.scope import Scope

_PARALLEL = 1e-10
"""Channels that differ by less, relatively, count as the same."""


class _EnoughAntennas(Scope):
    def mismatch(self, problem: Problem) -> str | None:
        users, antennas = problem.shape[1:]
        if users <= antennas:
            return None
        return (
            f"needs at least as many antennas as users, not {antennas} for {users} "
            "(regularised_zero_forcing takes any number)"
        )


@serves(Scope(Beamforming, None, None), baseline=True)
def matched_filter(problem: Beamforming) -> ComplexArray:
    """Return the beams Hᴴ, shape (S, U, M): each user's strongest signal, whoever else hears it."""
    return beams_in_pieces(problem, lambda form, _: spending_all(as_complex(form.snr).conj()), 0)


@serves(_EnoughAntennas(Beamforming, None, None), baseline=True)
def zero_forcing(problem: Beamforming) -> ComplexArray:
    """Return the beams Hᴴ·(H·Hᴴ)⁻¹, shape (S, U, M): no interference, and one SNR for all.

    Users whose channels depend on each other cannot be kept apart, and get the pseudo-inverse.
    """

    def beams(form: BeamformingForm, _: slice) -> ComplexArray:
        channel = as_complex(form.snr)
        inverse = np.linalg.pinv(unit(channel), rtol=_PARALLEL).mT
        return spending_all(inverse / norms(channel))

    return beams_in_pieces(problem, beams, 10)


@serves(Scope(Beamforming, None, None), baseline=True)
def regularised_zero_forcing(problem: Beamforming) -> ComplexArray:
    """Return the beams Hᴴ·(H·Hᴴ + U/max_power·I)⁻¹, shape (S, U, M)."""

    def beams(form: BeamformingForm, _: slice) -> ComplexArray:
        even = np.full(form.weights.shape, 1 / problem.shape[1])
        return spending_all(mmse_beams(capped(as_complex(form.snr)), even))

    return beams_in_pieces(problem, beams, 1)
