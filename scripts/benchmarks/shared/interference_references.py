"""Plain NumPy yardsticks for the Interference solvers, which share no code with them."""

import itertools

import numpy as np

from solvers import Interference
from solvers.arrays import FloatArray


def numpy_wmmse(problem: Interference, iterations: int = 100) -> FloatArray:
    """Return the textbook WMMSE's watts: float64, with matmul over cache-sized pieces."""
    fractions = np.empty(problem.power_shape)
    for rows in problem.pieces():
        form = problem[rows].form()
        own = np.sqrt(np.diagonal(form.snr, axis1=1, axis2=2))
        amplitude = np.ones_like(own)
        for _ in range(iterations):
            signal = own * amplitude
            receiver = signal / (1 + (form.snr @ np.square(amplitude)[..., np.newaxis])[..., 0])
            weighted = form.weights * receiver / (1 - receiver * signal)
            cost = ((weighted * receiver)[:, np.newaxis] @ form.snr)[:, 0]
            amplitude = np.minimum(weighted * own / cost, 1.0)
        fractions[rows] = np.square(amplitude)
    return problem.to_watts(fractions)


def coordinate_search(problem: Interference, starts: int = 24, sweeps: int = 6) -> FloatArray:
    """Return the best sum rates of random starts that each set one link at a time.

    A link may take any power on a coarse grid in dB, or a small step from its own.
    """
    rng, links = np.random.default_rng(0), problem.shape[1]
    grid = np.tile([0, *10 ** (-np.arange(0, 50, 5) / 10)], (starts, 1))
    values = []
    for sample in range(len(problem)):
        form = problem[sample].form()
        density = np.geomspace(1 / links, 1, starts)[:, np.newaxis]
        power = (rng.random((starts, links)) < density).astype(np.float64)
        for sweep in range(sweeps):
            steps = 2.0 ** (np.array([-1, 0, 1]) / (1 + sweep))
            for link in rng.permutation(links):
                levels = np.hstack([grid, np.minimum(power[:, [link]] * steps, 1)])
                trials = np.repeat(power[:, np.newaxis], levels.shape[1], axis=1)
                trials[:, :, link] = levels
                rates = form.candidate_sum_rates(trials.reshape(1, -1, links))
                power = trials[np.arange(starts), rates.reshape(levels.shape).argmax(axis=1)]
        values.append(rates.max())
    return np.array(values)


def numpy_fplinq(problem: Interference) -> FloatArray:
    """Return FPLinQ's watts: its iteration is WMMSE's, and it ends by rounding the amplitudes."""
    return problem.to_watts(problem.to_fractions(numpy_wmmse(problem)) > 0.25)


def numpy_itlinq(problem: Interference) -> FloatArray:
    """Return ITLinQ's watts with η = 0.7 and M = 25 dB, a turn of every sample at a time."""
    form, samples = problem.form(), np.arange(len(problem))
    on = np.zeros(problem.power_shape)
    for link in np.argsort(-form.weights * np.log1p(form.direct), kind="stable").T:
        strongest = (np.maximum(form.snr[samples, link], form.snr[samples, :, link]) * on).max(1)
        on[samples, link] = strongest <= 10**2.5 * form.direct[samples, link] ** 0.7
    return problem.to_watts(on)


def best_schedule(problem: Interference) -> FloatArray:
    """Return each sample's best sum rate over all 2^K ways to switch its links on and off."""
    schedules = np.array([list(itertools.product((0.0, 1.0), repeat=problem.shape[1]))])
    forms = (problem[sample].form() for sample in range(len(problem)))
    return np.array([form.candidate_sum_rates(schedules).max() for form in forms])
