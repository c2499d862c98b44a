"""Channels that are out of date or inaccurate by the time that powers are applied."""

import math
from typing import Any, TypeVar

import numpy as np

from rrmzoo.channels.antennas import complex_normal
from rrmzoo.channels.fading import power_of
from rrmzoo.channels.scenarios import generate
from rrmzoo.channels.timeline import SAMPLE_SECONDS
from rrmzoo.units import from_db
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.support.options import checked_count, checked_number

P = TypeVar("P", bound=Problem)


def check_aligned(problem: Problem, actual: Problem) -> None:
    """Raise unless `actual` can score what was chosen for `problem`."""
    if type(actual) is not type(problem) or actual.shape != problem.shape:
        raise InputError(f"actual must match the problem, {problem!r}, but is {actual!r}.")
    if actual.objective.key != problem.objective.key:
        raise InputError(
            f"actual has the objective {actual.objective}, but the problem has {problem.objective}."
        )


def delayed(problem: P, steps: int) -> tuple[P, P]:
    """Return (observed, actual) for a problem in time order: `actual` is `steps` samples later.

    Both have `steps` fewer samples than `problem`.
    """
    if not isinstance(steps, int | np.integer) or not 0 <= steps < len(problem):
        raise InputError(
            f"the delay must be a whole number of samples from 0 to {len(problem) - 1}, "
            f"not {steps!r}."
        )
    return problem[: len(problem) - steps], problem[steps:]


def correlated(
    scenario: str, correlation: float, *, samples: int = 1000, seed: int = 0, **options: Any
) -> tuple[Problem, Problem]:
    """Draw independent (observed, actual) samples that share a layout, with correlated fading.

    Args:
        scenario: Any scenario that takes `doppler_hz`.
        correlation: E[h·h'*] between the two, from 0 to 1. Jakes fading has J0(2π·f_D·τ),
            which is 0.64 after 5 ms at 40 Hz.
    """
    if not 0 <= correlation <= 1:
        raise InputError(f"correlation must be from 0 to 1, not {correlation}.")
    if clash := sorted(options.keys() & {"doppler_hz", "trajectory", "still"}):
        raise InputError(f"correlation takes the place of {clash[0]}; leave it out.")
    from scipy import optimize, special  # slow to import, and every command imports this package

    angle = optimize.brentq(lambda x: special.j0(x) - correlation, 0.0, 3.0)
    both = generate(
        scenario,
        samples=2 * checked_count("samples", samples),
        seed=seed,
        doppler_hz=angle / (2 * math.pi * SAMPLE_SECONDS),
        trajectory=2,
        **options,
    )
    return both[np.arange(0, len(both), 2)], both[np.arange(1, len(both), 2)]


def with_estimation_error(
    problem: P, error_db: float = 0.0, seed: int = 0, *, error_share: float = 0.0
) -> P:
    """Return `problem` as measured, with an independent error on each gain.

    Args:
        error_db: Each power gain is off by N(0, error_db²) dB. A complex channel keeps its phase.
        error_share: For complex channels, the share s of their power that is in error. The result
            is the MMSE estimate ĥ = (1 − s)·h + √(s·(1 − s))·n, where n is Gaussian with the
            user's mean power an antenna. So h − ĥ has s of h's power, and is uncorrelated with ĥ.
    """
    # A stream apart from `generate`'s, so that one seed may serve both.
    rng = np.random.default_rng([checked_count("seed", seed, 0), 1])
    gain = problem.gain
    error = from_db(rng.normal(0.0, checked_number("error_db", error_db), gain.shape))
    if checked_number("error_share", error_share) > 1:
        raise InputError(f"error_share is a fraction from 0 to 1, not {error_share}.")
    if problem.FORM.COMPLEX:
        power = error_share * (1 - error_share) * power_of(gain).mean(axis=-1, keepdims=True)
        gain = (1 - error_share) * gain + np.sqrt(power) * complex_normal(rng, gain.shape)
        error = np.sqrt(error)
    elif error_share:
        raise InputError(f"error_share is for complex channels; give {problem!r} an error_db.")
    return problem.replace(gain=gain * error, **problem.keywords())
