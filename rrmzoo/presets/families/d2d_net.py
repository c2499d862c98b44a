"""The preset `d2d_net`."""

import numpy as np

from rrmzoo.channels.scenarios import generate
from rrmzoo.presets.preset import Draw, Phase, Preset, Trial, scenario
from rrmzoo.units import from_db
from solvers.problems import D2D, Problem
from solvers.problems.d2d import OBJECTIVES

_LAYOUTS_A_DRAW = 10


def _varied(problem: Problem, rng: np.random.Generator, share: float) -> Problem:
    """Return the problem with random limits in `share` of the samples, at times uneven ones."""
    samples, pairs, _ = problem.power_shape
    varied = rng.random((samples, 1)) < share
    uneven = varied & (rng.random((samples, 1)) < 0.4)

    def factor(low_db: float, high_db: float, length: int = pairs) -> np.ndarray:
        common = varied * rng.uniform(low_db, high_db, (samples, 1))
        return from_db(common + uneven * rng.uniform(-5, 5, (samples, length)))

    min_rate = np.where(varied, rng.uniform(-1.5, 5, (samples, 1)), problem.min_rate)
    min_rate = np.maximum(min_rate + uneven * rng.uniform(-2, 2, (samples, pairs)), 0.0)
    return problem.replace(
        noise=problem.noise * factor(-10, 45),
        max_power=problem.max_power * factor(-15, 10),
        cellular_power=problem.cellular_power * factor(-35, 8, 1),
        interference_limit=problem.interference_limit * factor(-20, 20, problem.shape[-1]),
        circuit_power=problem.circuit_power * factor(-25, 8),
        min_rate=min_rate,
    )


def _thinned(problem: Problem, rng: np.random.Generator) -> Problem:
    """Return the problem with some pairs and channels dead, which the network takes as absent."""
    samples, pairs, channels = problem.power_shape
    links = np.arange(1 + pairs) <= rng.integers(1, pairs + 1, (samples, 1))
    in_use = np.arange(channels) < rng.integers(1, channels + 1, (samples, 1))
    kept = np.einsum("sr,st,sm->srtm", links, links, in_use)
    return problem.replace(gain=problem.gain * kept, min_rate=problem.min_rate * links[:, 1:])


def _mixture(
    pairs: int,
    channels: int,
    objective: str,
    or_fewer: bool = False,
    spacing: tuple[float, float] = (20, 60),
) -> Draw:
    """Return `underlay` draws with varied limits, in squares of `spacing`·√pairs metres."""

    def draw(samples: int, seed: int) -> Problem:
        rng = np.random.default_rng(seed)
        sizes = {"pairs": pairs, "channels": channels, "objective": objective}
        count = -(-samples // _LAYOUTS_A_DRAW)
        parts = [
            generate(
                "underlay", samples=count, seed=int(rng.integers(2**32, 2**62)), side=side, **sizes
            )
            for side in np.sqrt(pairs) * rng.uniform(*spacing, _LAYOUTS_A_DRAW)
        ]
        problem = parts[0].replace(gain=np.concatenate([part.gain for part in parts])[:samples])
        problem = _varied(problem, rng, 0.8 if or_fewer else 0.4)
        return _thinned(problem, rng) if or_fewer else problem

    return draw


def _crowded(pairs: int, channels: int, objective: str) -> Draw:
    """Return a mixture so dense that a pair must leave most channels, at times with no rate due."""
    mixture = _mixture(pairs, channels, objective, spacing=(7, 20))

    def draw(samples: int, seed: int) -> Problem:
        problem = mixture(samples, seed)
        due = np.random.default_rng([seed, 1]).random((samples, 1)) < 0.85
        return problem.replace(min_rate=problem.min_rate * (due | problem.minimised))

    return draw


def _log_normal(samples: int, seed: int) -> Problem:
    """Return 4 pairs on 3 channels with no geometry: 8 dB of spread, direct gains 15 dB up."""
    mean_db = 15 * np.eye(5)[..., np.newaxis]
    gain = from_db(np.random.default_rng(seed).normal(mean_db, 8, (samples, 5, 5, 3)))
    return D2D(
        gain, noise=0.1, max_power=1.0, cellular_power=0.5, interference_limit=2.0, min_rate=2.0
    )


def _other_limits(objective: str) -> Draw:
    draw = scenario("underlay", pairs=3, channels=2, side=70, objective=objective)
    return lambda samples, seed: _varied(draw(samples, seed), np.random.default_rng([seed, 1]), 1)


def _trials() -> tuple[Trial, ...]:
    def underlay(pairs: int, channels: int, side: int, objective: str, samples: int) -> Trial:
        draw = scenario("underlay", pairs=pairs, channels=channels, side=side, objective=objective)
        name = f"{objective}, K = {pairs}, M = {channels}, {side} m"
        return Trial(name, draw, samples=samples, left_out=channels > 6)

    return (
        *(
            Trial(f"{goal}, K = 2, M = 2", scenario("underlay", objective=goal), samples=5000)
            for goal in OBJECTIVES
        ),
        *(underlay(6, 4, 120, goal, 1000) for goal in OBJECTIVES),
        *(
            Trial(f"{goal}, random limits, K = 3, M = 2", _other_limits(goal), samples=1000)
            for goal in OBJECTIVES
        ),
        underlay(1, 4, 50, "rate", 500),
        underlay(4, 1, 120, "rate", 500),
        underlay(20, 8, 220, "rate", 50),
        underlay(12, 4, 50, "rate", 200),
        *(underlay(24, channels, 50, "rate", 80) for channels in (4, 6, 8)),
        Trial("rate, log-normal gains, K = 4, M = 3", _log_normal, samples=500, left_out=True),
    )


def preset(rounds: int = 6, width: int = 24, candidates: int = 6) -> Preset:
    """Return the flagship for D2D pairs."""
    draws = (
        *(
            draw
            for objective in OBJECTIVES
            for draw in (
                (_mixture(2, 2, objective), 48),
                (_mixture(6, 4, objective), 10),
                (_mixture(4, 3, objective, or_fewer=True), 16),
            )
        ),
        (_mixture(6, 4, "power"), 10),
        *((_crowded(16, 3, objective), 5) for objective in ("rate", "rate", "efficiency")),
        *((_crowded(20, 6, objective), 2) for objective in ("rate", "rate", "rate", "power")),
    )
    return Preset(
        name="d2d_net",
        summary="D2D power for any number of pairs and channels, any limits and objective",
        source="ours",
        model="D2DNet",
        config={"rounds": rounds, "width": width, "candidates": candidates},
        problem=D2D,
        sizes=(None, None, None),
        training=(
            "Without labels, on the logarithm of each of the three objectives in turn, with a "
            "penalty for a minimum rate that the graph's scaling cannot meet. Fresh underlay "
            "draws of 1 to 6 pairs on 1 to 4 channels, and crowded ones of 16 pairs on 3 and 20 on "
            "6. Half have random noise, budgets, cellular and circuit powers, interference limits "
            "and minimum rates from 0 to 7. The weights that ship are those of version 0.1.0, from "
            "the small draws alone, trained on by this whole recipe."
        ),
        snr_range_db=(-5, 70),
        phases=(Phase(24_000, 1.5e-3, draws),),
        trials=_trials(),
        objectives=OBJECTIVES,
    )


ENTRIES = (preset,)
