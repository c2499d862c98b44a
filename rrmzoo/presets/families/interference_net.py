"""The preset `interference_net`."""

import numpy as np

from rrmzoo.channels import hard
from rrmzoo.presets.preset import Draw, Phase, Preset, Trial, scenario
from rrmzoo.units import from_db
from solvers.arrays import FloatArray
from solvers.problems import Interference, Problem

LEFT_OUT = ("grid", "triangular")
"""The families of `rrmzoo.channels.hard` that `mixture` never draws."""
_FAMILIES_A_DRAW = 40


def _random_family(rng: np.random.Generator, links: int) -> Draw:
    """Return one family of channels, picked by its share of training, with random options."""
    layout = {"links": links, "fading": bool(rng.random() < 0.7)}
    exponent = rng.uniform(2.0, 4.5)
    any_terrain = {
        "spacing": float(np.exp(rng.uniform(np.log(20), np.log(300)))),
        "exponent": exponent,
        "reference_snr_db": rng.uniform(-10, 70) + 14.4 * exponent,
        "shadowing_db": rng.uniform(0, 8),
    }
    shares, draws = zip(
        (0.09, scenario("rayleigh", links=links, snr_db=rng.uniform(-10, 30))),
        (0.03, scenario("rayleigh", links=links, snr_db=rng.uniform(-10, 70))),
        (0.17, scenario("ad-hoc", **layout)),
        (0.15, scenario("ad-hoc", **layout, sparse=True, in_beam=rng.uniform(0, 0.4))),
        (0.15, scenario("ad-hoc", **layout, **any_terrain)),
        (0.08, scenario("cellular", **layout)),
        (0.12, scenario("umi", **layout)),
        (0.09, family(hard.near_far_transmitters, links)),
        (0.05, family(hard.near_far_receivers, links)),
        (0.04, family(hard.line_of_sight, links)),
        (0.02, family(hard.ring, links)),
        (0.01, family(hard.alike, links)),
        strict=True,
    )
    return draws[rng.choice(len(draws), p=shares)]


def family(draw: hard.Family, links: int) -> Draw:
    """Return the draw of a family in `rrmzoo.channels.hard`."""
    return lambda samples, seed: draw(seed, samples, links)


def near_and_far(rng: np.random.Generator, share: float, shape: tuple[int, ...]) -> FloatArray:
    """Return factors: ones, but in `share` of the samples spread over up to 100 dB."""
    each_sample = (shape[0],) + (1,) * (len(shape) - 1)
    spread_db = rng.uniform(0, 100, each_sample) * (rng.random(each_sample) < share)
    return from_db(spread_db * rng.uniform(-0.4, 0.6, shape))


def mixture(links: int) -> Draw:
    """Return a draw over all layouts and SNRs, in part with uneven weights, budgets and noise."""

    def draw(samples: int, seed: int) -> Problem:
        rng, count = np.random.default_rng(seed), -(-samples // _FAMILIES_A_DRAW)
        parts = [
            _random_family(rng, links)(count, int(rng.integers(2**32, 2**62)))
            for _ in range(_FAMILIES_A_DRAW)
        ]
        snr = np.concatenate([part.form().snr for part in parts])[:samples]
        shape, kind = (samples, links), rng.random((samples, 1))
        weights = np.select(
            [kind < 0.15, kind < 0.25], [rng.random(shape), rng.lognormal(0, 1.5, shape)], 1.0
        )
        noise, budgets = 1 / near_and_far(rng, 0.06, shape), near_and_far(rng, 0.1, shape)
        return Interference(snr, noise=noise, max_power=budgets, weights=weights)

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
        Trial("umi, K = 10", scenario("umi"), samples=1000),
        Trial("umi, K = 50", scenario("umi", links=50), samples=200),
        *(
            Trial(f"{name}, K = 36", family(draw, 36), samples=200, left_out=name in LEFT_OUT)
            for name, draw in hard.FAMILIES.items()
        ),
        Trial("log-normal gains, K = 20", _log_normal, samples=1000, left_out=True),
    )


def preset(rounds: int = 4, width: int = 24, candidates: int = 6) -> Preset:
    """Return the flagship for interfering links."""
    mixtures = ((mixture(10), 24), (mixture(30), 8), (mixture(5), 24), (mixture(30), 8))
    draws = (*mixtures, (scenario("umi", links=30), 8))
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
            "30 links: Rayleigh, ad hoc (sparse to dense), cellular, `umi` and free-space layouts, "
            "with and without fading, at direct SNRs from −10 to 70 dB; rings and links that are "
            "all alike; and near and far transmitters or receivers, up to 100 dB apart. A fifth "
            "have random weights. The weights that ship are those of version 0.1.0, from narrower "
            "draws, trained on for a quarter of this recipe's steps."
        ),
        snr_range_db=(-12, 72),
        phases=(Phase(30_000, 1.5e-3, draws),),
        trials=_trials(),
    )


ENTRIES = (preset,)
