"""The preset `graph_net`."""

from typing import Any

import numpy as np

from rrmzoo.channels import hard
from rrmzoo.channels.scenarios import generate
from rrmzoo.presets.families.interference_net import family, mixture
from rrmzoo.presets.preset import Draw, Phase, Preset, Trial, scenario
from rrmzoo.units import from_db
from solvers import Interference, Problem, solve
from solvers.arrays import FloatArray
from solvers.problems.objectives import BUILT_IN

_SHARES = {
    "rate": 0.38,
    "max-min": 0.27,
    "proportional-fair": 0.11,
    "efficiency": 0.12,
    "global-efficiency": 0.11,
    "power": 0.01,
}
"""Each objective's share of a training batch."""
_FAIR_SHARES = {"max-min": 0.7, "rate": 0.3}
"""The same in a further batch of the last phase, as max-min is the slowest to learn."""
_CELL_FREE_SHARE = {"max-min": 0.25}
"""The share of cell-free draws under an objective, where it is not 5 %."""


def _cell_free(rng: np.random.Generator, samples: int, links: int) -> Problem:
    sizes = {
        "access_points": int(links * rng.uniform(2, 8)),
        "antennas": int(rng.choice((1, 1, 4))),
    }
    sizes |= {"side": int(rng.uniform(300, 1000)), "pilot_length": int(rng.choice((5, 20, 20)))}
    seed = int(rng.integers(2**32, 2**62))
    return generate("cell-free", samples=samples, seed=seed, users=links, **sizes)


def _common_rate(problem: Problem) -> FloatArray:
    """Return the highest rate that every link can have at once, shape (S, 1)."""
    fair = problem.replace(objective="max-min", weights=None, max_rate=None)
    return fair.value(solve(fair))[:, np.newaxis]


def _with_limits(rng: np.random.Generator, problem: Problem, objective: str) -> Problem:
    """Give some of the samples each of the further keywords, at random levels."""
    shape, fields = problem.power_shape, problem.fields()
    budget = fields["max_power"]

    def sometimes(share: float, values: Any, otherwise: Any = 0.0) -> FloatArray:
        return np.where(rng.random((len(problem), 1)) < share, values, otherwise)

    def level(low_db: float, high_db: float) -> FloatArray:
        spread_db = sometimes(0.3, rng.uniform(-5, 5, shape))
        return from_db(rng.uniform(low_db, high_db, (len(problem), 1)) + spread_db)

    groups = np.where(rng.random((len(problem), 1)) < 0.3, rng.integers(3, size=shape), 0)
    total = level(-15, 0)[:, :1] * budget.sum(axis=1, keepdims=True) / (1 + groups.max(1)[:, None])
    own = np.diagonal(problem.gain, axis1=1, axis2=2)
    problem = problem.replace(
        circuit_power=budget * level(-25, 8) if "efficiency" in objective else None,
        total_power=sometimes(0.25, total, np.inf),
        groups=groups,
        self_gain=fields.get("self_gain", sometimes(0.2, own * level(-30, 0))),
        objective=objective,
    )
    wanted = _common_rate(problem) * rng.uniform(0.02, 1.03, (len(problem), 1))
    wanted = wanted * sometimes(0.25, rng.uniform(0, 1.3, shape) * (rng.random(shape) < 0.7), 1.0)
    min_rate = sometimes({"rate": 0.35, "power": 1.0}.get(objective, 0.12), wanted)
    cap = sometimes(0.15, np.maximum(rng.uniform(1, 9, (len(problem), 1)), 1.1 * min_rate), np.inf)
    return problem.replace(min_rate=min_rate, max_rate=cap)


def _tasks(links: int, shares: dict[str, float] = _SHARES) -> Draw:
    """Return a draw of one problem for each objective and kind of layout."""

    def draw(samples: int, seed: int) -> list[Problem]:
        rng, parts = np.random.default_rng(seed), []
        for objective, share in shares.items():
            count = int(np.ceil(share * samples))
            cell_free = int(np.ceil(_CELL_FREE_SHARE.get(objective, 0.05) * count))
            others = mixture(links)(max(1, count - cell_free), int(rng.integers(2**62)))
            for layouts in (others, _cell_free(rng, cell_free, links)):
                parts.append(_with_limits(rng, layouts, objective))
        return parts

    return draw


def posed(draw: Draw, **keywords: Any) -> Draw:
    """Return a draw with other keywords, each a value or a function of the drawn problem."""

    def with_keywords(samples: int, seed: int) -> Problem:
        problem = draw(samples, seed)
        return problem.replace(**{k: v(problem) if callable(v) else v for k, v in keywords.items()})

    return with_keywords


TASKS: dict[str, dict[str, Any]] = {
    "rate": {},
    "proportional-fair": {"objective": "proportional-fair"},
    "max-min": {"objective": "max-min"},
    "efficiency": {"objective": "efficiency", "circuit_power": lambda p: 0.1 * p.max_power},
    "global-efficiency": {
        "objective": "global-efficiency",
        "circuit_power": lambda p: 0.1 * p.max_power,
    },
    "rate, a shared budget": {"total_power": lambda p: 0.2 * p.shape[1] * p.max_power},
    "rate, self-interference": {"self_gain": lambda p: 0.01 * np.diagonal(p.gain, 0, 1, 2)},
    "rate, capped at 4": {"max_rate": 4.0},
    "rate, with minimum rates": {"min_rate": lambda p: 0.5 * _common_rate(p)},
    "power, with minimum rates": {
        "objective": "power",
        "min_rate": lambda p: 0.5 * _common_rate(p),
    },
}
"""What the card scores on each layout."""


def _trials() -> tuple[Trial, ...]:
    layouts = {
        "ad hoc, K = 10": (scenario("ad-hoc", links=10), 400, False),
        "ad hoc, K = 30": (scenario("ad-hoc", links=30), 150, False),
        "umi, K = 30": (scenario("umi", links=30), 150, False),
        "triangular, K = 10": (family(hard.triangular, 10), 200, True),
    }
    cell_free = [
        Trial(
            f"max-min; cell-free, {points} access points, K = {users}",
            scenario("cell-free", access_points=points, users=users),
            samples=400,
        )
        for points, users in ((30, 6), (100, 20))
    ]
    tasks = [
        Trial(f"{task}; {name}", posed(draw, **keywords), samples=samples, left_out=left_out)
        for task, keywords in TASKS.items()
        for name, (draw, samples, left_out) in layouts.items()
    ]
    return (*tasks, *cell_free)


def preset(rounds: int = 8, width: int = 32) -> Preset:
    """Return the network for any objective on interfering links."""
    draws = ((_tasks(10), 48), (_tasks(30), 12))
    return Preset(
        name="graph_net",
        summary="Any objective and limits, for any number of interfering links",
        source="ours",
        model="GraphNet",
        config={"rounds": rounds, "width": width},
        problem=Interference,
        sizes=(None, None),
        objectives=tuple(BUILT_IN),
        keywords=("min_rate", "max_rate", "total_power", "self_gain"),
        training=(
            "Without labels, on the logarithm of each built-in objective, all mixed in every "
            "batch. Fresh draws of 10 to 30 links from `interference_net`'s layouts and from "
            "`cell-free`, in part with weights, minimum rates, caps, shared budgets and "
            "self-interference. Least power is not learned: the repair of minimum rates gives it. "
            "The shipped weights had a hard minimum and a higher learning rate for their first "
            "12,000 steps. In the trials, circuit power is a tenth of the budget, a shared budget "
            "a fifth of all budgets, self-interference 20 dB below the signal, and a minimum rate "
            "half of what all links can have at once."
        ),
        snr_range_db=(-12, 72),
        phases=(
            Phase(54_000, 1.5e-3, draws, batches_a_draw=200),
            Phase(32_000, 8e-4, draws, batches_a_draw=200),
            Phase(48_000, 6e-4, (*draws, (_tasks(20, _FAIR_SHARES), 16)), batches_a_draw=200),
        ),
        trials=_trials(),
    )


ENTRIES = (preset,)
