"""The preset `scheduler_net`."""

import numpy as np

from rrmzoo.channels import hard
from rrmzoo.presets.preset import Draw, Phase, Preset, Trial, scenario
from rrmzoo.units import from_db
from solvers.problems.multi_cell_ofdma import MultiCellOFDMA
from solvers.problems.problem import Problem

_MAX_RATE = 7.4


def _scheduled(cells: Problem) -> MultiCellOFDMA:
    """Return any cells as a scheduling problem, with the highest modulation of `sectors`."""
    kept = {name: cells.fields()[name] for name in ("noise", "max_power", "serving")}
    return MultiCellOFDMA(cells.gain, max_rate=_MAX_RATE, **kept)


def _fair_weights(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """Return weights as proportional fairness leaves them: about one over each user's rate.

    The rate is that of equal power and equal turns, give or take 25 %.
    """
    form = problem.form()
    sinr = form.direct * form.to_users(form.equal_power) / form.disturbance_from(form.equal_power)
    turns = form.to_users(form.member.sum(axis=1)[..., np.newaxis])[..., 0]
    rate = form.capped(2 * sinr).mean(axis=-1)
    return (
        turns
        / (rate + 0.3 * rate.mean(axis=-1, keepdims=True) + 1e-12)
        * rng.lognormal(0, 0.25, rate.shape)
    )


def _fair(draw: Draw) -> Draw:
    def weighted(samples: int, seed: int) -> Problem:
        problem = _scheduled(draw(samples, seed))
        return problem.replace(weights=_fair_weights(problem, np.random.default_rng([seed, 1])))

    return weighted


def _varied(*draws: Draw) -> Draw:
    """Return a mix of draws of one shape, in part with other SNRs, budgets, caps and weights."""

    def mixed(samples: int, seed: int) -> Problem:
        rng = np.random.default_rng([seed, 2])
        parts = [draw(-(-samples // len(draws)), seed + n) for n, draw in enumerate(draws)]
        snr = np.concatenate([part.form().snr for part in parts])[:samples]
        serving = np.concatenate([part.fields()["serving"] for part in parts])[:samples]
        _, users, stations, _ = snr.shape

        def sometimes(
            share: float, values: np.ndarray, usual: float | np.ndarray = 0.0
        ) -> np.ndarray:
            return np.where(rng.random((samples, 1)) < share, values, usual)

        problem = MultiCellOFDMA(
            snr,
            noise=from_db(sometimes(0.25, rng.uniform(-25, 30, (samples, 1)))),
            max_power=from_db(sometimes(0.1, rng.uniform(-20, 0, (samples, stations)))),
            serving=serving,
            max_rate=sometimes(
                0.3, rng.choice([3, 5, 10, np.inf, np.inf], (samples, 1)), _MAX_RATE
            ),
        )
        weights = sometimes(0.15, rng.random((samples, users)) ** 2, _fair_weights(problem, rng))
        weights = sometimes(0.2, np.ones(1), weights)
        weights *= sometimes(0.1, rng.random((samples, users)) < 0.4, 1.0)
        return problem.replace(weights=weights)

    return mixed


def _macro(sites: int, users: int, subcarriers: int) -> tuple[Draw, ...]:
    """Return sectors, round cells and flat round cells, of one shape."""
    sizes = {"stations": 3 * sites, "users": 3 * sites * users, "subcarriers": subcarriers}
    sectors = scenario("sectors", sites=sites, users_per_sector=users, subcarriers=subcarriers)
    cellular = scenario("cellular", **sizes)
    return (*[sectors, cellular] * 3, lambda samples, seed: hard.flat_cells(seed, samples, **sizes))


def _flat(family: hard.Family, stations: int, subcarriers: int) -> Draw:
    return lambda samples, seed: hard.as_cells(family(seed, samples, stations), subcarriers)


def _rayleigh(users: int, stations: int, subcarriers: int) -> Draw:
    """Return cells with no geometry: every station is as near to a user as its own."""

    def draw(samples: int, seed: int) -> Problem:
        gain = np.random.default_rng(seed).exponential(size=(samples, users, stations, subcarriers))
        return MultiCellOFDMA(gain, noise=1.0, max_power=10.0 * subcarriers)

    return draw


def preset(rounds: int = 5, width: int = 32) -> Preset:
    """Return the scheduler for several cells."""
    families = (hard.alike, hard.ring, hard.near_far_transmitters, hard.near_far_receivers)
    sparse = (
        *(_flat(family, 9, 4) for family in families),
        *_macro(3, 1, 4)[-3:],
        _rayleigh(9, 9, 4),
    )
    crowded = (_varied(*_macro(2, 10, 10)), 6)
    wide = (_varied(*_macro(5, 6, 5)), 4)
    lattices = (hard.grid, hard.grid, hard.ring, hard.alike, hard.near_far_transmitters)
    symmetric = (_varied(*(_flat(family, 16, 6) for family in lattices), _rayleigh(16, 16, 6)), 6)
    cellular = scenario("cellular", stations=7, users=70)
    large = scenario("cellular", stations=19, users=380, subcarriers=50)
    return Preset(
        name="scheduler_net",
        summary="Users and powers for any number of cells, users and subcarriers",
        source="ours",
        model="SchedulerNet",
        config={"rounds": rounds, "width": width},
        problem=MultiCellOFDMA,
        sizes=(None, None, None),
        keywords=("max_rate",),
        training=(
            "Without labels, on the logarithm of the weighted sum rate. Fresh draws of 6 to 16 "
            "cells with 1 to 10 users each: `sectors`, `cellular`, and flat, symmetric, near and "
            "far, and Rayleigh cells. Most have weights like those of proportional fairness and a "
            "cap of 7.4; the rest have equal, random or zero weights, other caps or none, the "
            "noise moved by −25 to 30 dB, and uneven budgets."
        ),
        snr_range_db=(0, 70),
        phases=(
            Phase(10_000, 3e-3, (crowded, wide, crowded, (_varied(*sparse), 12))),
            Phase(3_000, 1e-3, (crowded, symmetric, wide)),
        ),
        trials=(
            Trial("`sectors`, fair weights", _fair(scenario("sectors")), samples=50),
            Trial("`sectors`, equal weights", scenario("sectors"), samples=50),
            Trial("B = 7, U = 70, N = 16, fair weights", _fair(cellular), samples=200),
            Trial("B = 19, U = 380, N = 50, fair weights", _fair(large), samples=10),
            Trial("Rayleigh, B = 3, U = 12, N = 8, no cap", _rayleigh(12, 3, 8), samples=200),
            Trial("flat grid, B = 16, N = 8", _fair(_flat(hard.grid, 16, 8)), samples=100),
            Trial("flat ring, B = 7, N = 8", _fair(_flat(hard.ring, 7, 8)), samples=100),
            *(
                Trial(
                    f"flat {name}, B = 16, N = 8",
                    _fair(_flat(hard.FAMILIES[name], 16, 8)),
                    samples=100,
                    left_out=True,
                )
                for name in ("triangular", "line of sight")
            ),
        ),
    )


ENTRIES = (preset,)
