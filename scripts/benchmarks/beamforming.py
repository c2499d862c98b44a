"""`wmmse`, `solve` and `beam_net` on Beamforming, beside WMMSE in NumPy and a far longer search."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rrmzoo
import solvers
from benchmarks.shared.timing import Row
from rrmzoo.channels import with_estimation_error
from solvers import Beamforming

SIZES = {(4, 4): 600, (8, 8): 200, (16, 16): 60, (32, 32): 14, (16, 64): 20, (16, 8): 80}
"""Users and antennas, and the samples for a figure of quality. Timing takes six times as many."""
FAMILIES: dict[str, dict[str, Any]] = {"Rayleigh": {}, "3 paths": {"paths": 3}}
THOROUGH_EFFORT, THOROUGH_STARTS = 15, 8
ERROR_SHARE = 0.1


def numpy_wmmse(problem: Beamforming, iterations: int = 100) -> NDArray:
    """WMMSE on a whole batch, with beams Hᴴ·C in the users' subspace and no bisection."""
    channel = problem.channel * np.sqrt(problem.max_power / problem.noise)
    gram, one = channel @ channel.conj().mT, np.eye(problem.shape[1])
    mix = np.linalg.inv(gram + len(one) * one)
    for _ in range(iterations):
        heard = gram @ mix
        power, own = np.einsum("sij,sij->s", mix.conj(), heard).real, np.einsum("skk->sk", heard)
        receiver = own / ((heard.real**2 + heard.imag**2).sum(axis=2) + power[:, None])
        weight = 1 / (1 - (receiver.conj() * own).real)
        load = weight * np.abs(receiver) ** 2
        mix = np.linalg.inv(load[:, :, None] * gram + load.sum(axis=1)[:, None, None] * one)
        mix *= (weight * receiver)[:, None, :]
    beams = mix.mT @ channel.conj()
    return beams * np.sqrt(problem.max_power) / np.linalg.norm(beams, axis=(1, 2), keepdims=True)


def _draw(size: tuple[int, int], samples: int, seed: int = 11, **options: Any) -> Any:
    users, antennas = size
    return rrmzoo.generate(
        "miso", samples=samples, seed=seed, users=users, antennas=antennas, **options
    )


def _timed(allocate: Callable[[Any], NDArray], problem: Beamforming) -> tuple[float, float]:
    """Return the mean value, and the microseconds a sample summed over all threads."""
    allocate(problem[:2])
    start = time.process_time()
    beams = allocate(problem)
    spent = time.process_time() - start
    return problem.value(beams).mean(), 1e6 * spent / len(problem)


def _speed_rows(model: Any, size: tuple[int, int]) -> Iterator[Row]:
    problem, case = _draw(size, 6 * SIZES[size], snr_db=20), "U = {}, M = {}, 20 dB".format(*size)
    (rate, baseline), (ours, compiled) = (
        _timed(run, problem) for run in (numpy_wmmse, solvers.wmmse)
    )
    yield Row(case, "NumPy WMMSE, CPU µs a sample", baseline)
    yield Row(case, "wmmse, speed over NumPy's", baseline / compiled, "≥ 5")
    yield Row(case, "wmmse, % of NumPy's rate", 100 * ours / rate, "100 ± 0.01")
    for objective in ("rate", "max-min"):
        spent = _timed(solvers.solve, problem.replace(objective=objective))[1]
        yield Row(case, f"solve {objective}, time over NumPy's", spent / baseline, "≤ 1")
    speed = baseline / _timed(model.allocate, _draw(size, 512, snr_db=20))[1]
    yield Row(case, "beam_net, speed over NumPy's", speed, "≥ 3" * (size[0] >= 16))


def _thorough(problem: Any) -> NDArray:
    """Return each sample's best of a far longer search and of WMMSE from random sets of users."""
    best, rng = problem.value(solvers.solve(problem, THOROUGH_EFFORT)), np.random.default_rng(0)
    samples, users, antennas = problem.shape
    for _ in range(THOROUGH_STARTS):
        rank = rng.random((samples, users, 1)).argsort(axis=1)
        served = rank < min(users, antennas) * rng.uniform(0.6, 1, (samples, 1, 1))
        start = solvers.regularised_zero_forcing(problem.replace(channel=problem.channel * served))
        best = np.maximum(best, problem.value(solvers.wmmse(problem, start=start)))
    return best


def _quality_rows(model: Any, size: tuple[int, int], family: str, snr_db: int) -> Iterator[Row]:
    problem = _draw(size, SIZES[size], snr_db=snr_db, **FAMILIES[family])
    case = "{}, U = {}, M = {}, {} dB".format(family, *size, snr_db)
    methods = (solvers.solve, solvers.wmmse, model.allocate)
    solved, climbed, learned = (problem.value(run(problem)).mean() for run in methods)
    yield Row(
        case, "solve, % of a thorough search", 100 * solved / _thorough(problem).mean(), "≥ 99.8"
    )
    yield Row(case, "solve, % of WMMSE-100", 100 * solved / climbed)
    yield Row(
        case,
        "beam_net, % of solve",
        100 * learned / solved,
        "≥ 98" if size[0] > size[1] else "≥ 99",
    )


def _error_rows(model: Any, size: tuple[int, int], snr_db: int) -> Iterator[Row]:
    """Score on the true channel what was chosen from an estimate."""
    train, test = (
        _draw(size, count, seed, snr_db=snr_db) for seed, count in ((1, 10_000), (2, 2000))
    )
    seen, estimate = (with_estimation_error(p, error_share=ERROR_SHARE) for p in (train, test))
    tuned = rrmzoo.finetune(model, seen, actual=train, steps=200, verbose=False)
    cautious = estimate.replace(noise=estimate.noise + ERROR_SHARE * estimate.max_power)
    beams = {
        "solve": solvers.solve(estimate),
        "solve, error as noise": solvers.solve(cautious),
        "beam_net": model.allocate(estimate),
        "beam_net, fine-tuned": tuned.allocate(estimate),
    }
    case = "10 % in error, U = {}, M = {}, {} dB".format(*size, snr_db)
    yield from (Row(case, f"{name}, bit/s/Hz", test.value(v).mean()) for name, v in beams.items())


def rows() -> Iterator[Row]:
    """Yield speed and quality at each size, and the rates when the channel is in error."""
    model = rrmzoo.load("beam_net")
    for size in SIZES:
        yield from _speed_rows(model, size)
        for family in FAMILIES:
            for snr_db in (10, 30):
                yield from _quality_rows(model, size, family, snr_db)
    yield from _error_rows(model, (4, 4), 20)
    yield from _error_rows(model, (8, 8), 30)
