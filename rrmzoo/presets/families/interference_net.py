"""The preset `interference_net`."""

from typing import Any

import numpy as np

from rrmzoo.channels.scenarios import generate
from rrmzoo.presets.preset import Draw, Phase, Preset, Trial, scenario
from rrmzoo.units import from_db
from solvers.problems import Interference, Problem

_FAMILIES_A_DRAW = 25


def _random_family(rng: np.random.Generator) -> tuple[str, dict[str, Any]]:
    fading = bool(rng.random() < 0.7)
    families: list[tuple[str, dict[str, Any]]] = [
        ("rayleigh", {"snr_db": rng.uniform(-10, 30)}),
        ("rayleigh", {"snr_db": rng.uniform(-10, 70)}),
        ("ad-hoc", {"fading": fading}),
        ("ad-hoc", {"fading": fading, "sparse": True, "in_beam": rng.uniform(0, 0.4)}),
        ("cellular", {"fading": fading}),
        (
            "ad-hoc",
            {
                "fading": fading,
                "spacing": float(np.exp(rng.uniform(np.log(20), np.log(300)))),
                "exponent": (exponent := rng.uniform(2.5, 4.5)),
                "reference_snr_db": rng.uniform(-10, 70) + 14.4 * exponent,
                "shadowing_db": rng.uniform(0, 8),
            },
        ),
    ]
    return families[rng.choice(len(families), p=(0.15, 0.05, 0.25, 0.2, 0.1, 0.25))]


def _mixture(links: int) -> Draw:
    """Return a draw over all layouts and SNRs, in part with uneven weights and budgets."""

    def draw(samples: int, seed: int) -> Problem:
        rng = np.random.default_rng(seed)
        parts = []
        for _ in range(_FAMILIES_A_DRAW):
            name, options = _random_family(rng)
            count, part_seed = -(-samples // _FAMILIES_A_DRAW), int(rng.integers(2**32, 2**62))
            parts.append(generate(name, samples=count, seed=part_seed, links=links, **options))
        snr = np.concatenate([part.form().snr for part in parts])[:samples]
        shape, kind = (samples, links), rng.random((samples, 1))
        weights = np.select(
            [kind < 0.15, kind < 0.25], [rng.random(shape), rng.lognormal(0, 1.5, shape)], 1.0
        )
        budgets = from_db(rng.uniform(-15, 5, shape) * (rng.random((samples, 1)) < 0.1))
        return Interference(snr, noise=1.0, max_power=budgets, weights=weights)

    return draw


def _weighted(draw: Draw) -> Draw:
    def with_weights(samples: int, seed: int) -> Problem:
        problem = draw(samples, seed)
        return problem.replace(weights=np.random.default_rng([seed, 1]).random(problem.power_shape))

    return with_weights


def _log_normal(samples: int, seed: int) -> Problem:
    """Return 20 links with no geometry: gains of 12 dB spread, direct ones 20 dB stronger."""
    gain_db = np.random.default_rng(seed).normal(20 * np.eye(20), 12, (samples, 20, 20))
    return Interference(from_db(gain_db), noise=0.1, max_power=1.0)


def _trials() -> tuple[Trial, ...]:
    trials = []
    for links in (10, 30):
        families = {
            "ad hoc": scenario("ad-hoc", links=links),
            **{
                f"Rayleigh {db} dB": scenario("rayleigh", links=links, snr_db=db)
                for db in (0, 10, 20)
            },
            "sparse 50 to 65 dB": scenario("ad-hoc", links=links, sparse=True),
            "cellular": scenario("cellular", links=links),
        }
        trials += [
            Trial(f"{name}, K = {links}", draw, samples=1000) for name, draw in families.items()
        ]
    return (
        *trials,
        Trial("ad hoc, random weights, K = 10", _weighted(scenario("ad-hoc"))),
        Trial("Rayleigh 10 dB, random weights, K = 10", _weighted(scenario("rayleigh", snr_db=10))),
        Trial("ad hoc, K = 200", scenario("ad-hoc", links=200), samples=20),
        Trial("ad hoc, K = 1000", scenario("ad-hoc", links=1000), samples=3),
        Trial("log-normal gains, K = 20", _log_normal, samples=1000, left_out=True),
    )


def preset(rounds: int = 4, width: int = 24, candidates: int = 6) -> Preset:
    """Return the flagship for interfering links."""
    draws = ((_mixture(10), 24), (_mixture(30), 8), (_mixture(5), 24), (_mixture(30), 8))
    return Preset(
        name="interference_net",
        summary="Power control for any number of interfering links, with weights",
        source="ours",
        model="InterferenceNet",
        config={"rounds": rounds, "width": width, "candidates": candidates},
        problem=Interference,
        sizes=(None, None),
        training=(
            "Without labels, on the logarithm of the weighted sum rate. Fresh draws of 5, 10 and "
            "30 links: Rayleigh, ad hoc (sparse to dense) and cellular layouts, with and without "
            "fading, at direct SNRs from −10 to 70 dB. A quarter have random weights, and a tenth "
            "uneven budgets."
        ),
        snr_range_db=(-12, 72),
        phases=(Phase(30_000, 4e-3, draws),),
        trials=_trials(),
    )


ENTRIES = (preset,)
