"""The preset `local_net`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rrmzoo.channels import hard
from rrmzoo.presets.families.interference_net import family, mixture
from rrmzoo.presets.preset import Draw, Phase, Preset, Trial, scenario
from solvers.problems import Interference, Problem, SparseInterference

_LOST = 0.15
"""The share of messages that is lost, in every fourth sample of training."""


def _loss(*shares: float) -> Callable[..., Any]:
    """Return the loss that gives these shares to the decisions after 0, 1, 2, ... exchanges."""

    def loss(model: Any, batch: dict[str, Any]) -> Any:
        from keras import ops

        from rrmzoo.losses import objective_cost

        x = batch["x"]
        samples, links = ops.shape(x)[:2]
        lossy = ops.cast(ops.arange(samples * links) // links % 4 == 0, "float32")
        decisions = model.decisions(x, len(shares) - 1, _LOST * lossy)
        costs = (objective_cost(model.form(x), fraction) for fraction in decisions)
        return sum(share * cost for share, cost in zip(shares, costs, strict=True))

    return loss


def _large(links: int) -> Draw:
    """Return a draw that is half the wide mixture, and half the plain `ad-hoc` and `umi`."""
    parts = (mixture(links), mixture(links), *(scenario(n, links=links) for n in ("ad-hoc", "umi")))

    def draw(samples: int, seed: int) -> list[Problem]:
        return [part(samples // len(parts), seed + n) for n, part in enumerate(parts)]

    return draw


def _weighted(samples: int, seed: int) -> Problem:
    """Return 50 ad hoc links with log-normal weights."""
    weights = np.random.default_rng([seed, 1]).lognormal(0, 1.5, (samples, 50))
    return scenario("ad-hoc", links=50)(samples, seed).replace(weights=weights)


def _trials() -> tuple[Trial, ...]:
    return (
        Trial("ad hoc, K = 30", scenario("ad-hoc", links=30), samples=500),
        Trial("ad hoc, K = 200", scenario("ad-hoc", links=200), samples=40),
        Trial("ad hoc, K = 1000", scenario("ad-hoc", links=1000), samples=4),
        Trial("ad hoc, sparse, K = 10,000", scenario("ad-hoc", links=10_000, keep=32), samples=1),
        Trial("ad hoc, log-normal weights, K = 50", _weighted, samples=200),
        Trial("umi, K = 100", scenario("umi", links=100), samples=100),
        Trial("cellular, K = 30", scenario("cellular", links=30), samples=500),
        Trial("Rayleigh 10 dB, K = 10", scenario("rayleigh", snr_db=10), samples=1000),
        Trial("Rayleigh 10 dB, K = 30", scenario("rayleigh", links=30, snr_db=10), samples=500),
        Trial("line of sight, K = 100", family(hard.line_of_sight, 100), samples=100),
        Trial("ring, K = 30", family(hard.ring, 30), samples=500),
        Trial("grid, K = 36", family(hard.grid, 36), samples=500, left_out=True),
        Trial("triangular, K = 30", family(hard.triangular, 30), samples=500, left_out=True),
    )


def preset(neighbours: int = 16, width: int = 24) -> Preset:
    """Return the network in which each link decides after two exchanges with its neighbours."""
    draws = ((_large(80), 4), (_large(80), 4), (mixture(10), 24))
    return Preset(
        name="local_net",
        summary="Each link sets its own power after two exchanges with its neighbours",
        source="ours",
        model="LocalNet",
        config={"neighbours": neighbours, "exchanges": 2, "width": width},
        problem=Interference,
        also=(SparseInterference,),
        sizes=(None, None),
        training=(
            "Without labels, on the logarithm of the weighted sum rate after each exchange. Fresh "
            "draws of 10 and 80 links: interference_net's mixture, with more of plain ad hoc and "
            "umi. A quarter of the samples lose 15 % of their messages. The last phase goes on to "
            "four exchanges."
        ),
        snr_range_db=(-12, 72),
        phases=(
            Phase(15_000, 3e-3, draws, loss=_loss(0.05, 0.1, 1.0)),
            Phase(4_000, 6e-4, draws, loss=_loss(0.05, 0.1, 1.0, 0.1, 0.4)),
        ),
        trials=_trials(),
    )


ENTRIES = (preset,)
