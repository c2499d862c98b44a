"""The preset `multicell_net`."""

from collections.abc import Iterator

import numpy as np

from rrmzoo.channels import hard
from rrmzoo.channels.scenarios import generate
from rrmzoo.presets.families.interference_net import LEFT_OUT, family, mixture, near_and_far
from rrmzoo.presets.preset import Draw, Phase, Preset, Trial, scenario
from rrmzoo.units import from_db
from solvers.problems import MultiCell, Problem


def _varied(stations: int, users: int, subcarriers: int) -> Draw:
    """Return `cellular` draws, in part with other SNRs, shadowing, budgets and time shares."""

    def draw(samples: int, seed: int) -> Problem:
        sizes = {"stations": stations, "users": users, "subcarriers": subcarriers}
        plain = generate("cellular", samples=samples, seed=seed, **sizes)
        rng = np.random.default_rng([seed, 1])

        def sometimes(share: float, values: np.ndarray) -> np.ndarray:
            return values * (rng.random((samples,) + (1,) * (values.ndim - 1)) < share)

        shadowing_db = sometimes(0.25, rng.normal(0, 8, (samples, users, stations, 1)))
        flat = rng.random((samples, 1, 1, 1)) < 0.1
        gain = np.where(flat, plain.gain[..., :1], plain.gain) * from_db(shadowing_db)
        gain *= near_and_far(rng, 0.1, (samples, 1, stations, 1))
        gain *= near_and_far(rng, 0.05, (samples, users, 1, 1))
        return plain.replace(
            gain=gain,
            serving=plain.serving,
            noise=plain.noise * from_db(sometimes(0.4, rng.uniform(-25, 40, (samples, 1)))),
            max_power=50 * from_db(sometimes(0.15, rng.uniform(-15, 0, (samples, stations)))),
            shares=plain.shares * (1 - sometimes(0.2, rng.random((samples, users)))),
        )

    return draw


def _one_user_cells(links: Draw, subcarriers: int, fading_share: float = 0.0) -> Draw:
    """Return links as cells. Their subcarriers are flat, but in `fading_share` of the samples."""

    def draw(samples: int, seed: int) -> Problem:
        cells = hard.as_cells(links(samples, seed), subcarriers)
        rng = np.random.default_rng([seed, 1])
        fades = rng.random((samples, 1, 1, 1)) < fading_share
        return cells.replace(
            gain=cells.gain * np.where(fades, rng.exponential(size=cells.shape), 1)
        )

    return draw


def _rayleigh_cells(samples: int, seed: int) -> Problem:
    """Return 3 cells with no geometry: every station is as near to a user as its own."""
    gain = np.random.default_rng(seed).exponential(size=(samples, 6, 3, 8))
    return MultiCell(gain, noise=1.0, max_power=80.0)


def _flat_cells(samples: int, seed: int) -> Problem:
    return hard.flat_cells(seed, samples)


def _trial(stations: int, users: int, subcarriers: int, yardstick: str, samples: int) -> Trial:
    draw = scenario("cellular", stations=stations, users=users, subcarriers=subcarriers)
    return Trial(f"B = {stations}, U = {users}, N = {subcarriers}", draw, yardstick, samples)


def _hard_trials() -> Iterator[Trial]:
    for name, links in hard.FAMILIES.items():
        draw = _one_user_cells(family(links, 9), 4)
        yield Trial(f"{name}, B = U = 9, N = 4, flat", draw, samples=100, left_out=name in LEFT_OUT)
    yield Trial("umi, B = U = 50, N = 1", _one_user_cells(scenario("umi", links=50), 1), samples=30)
    yield Trial("flat cells, B = 7, U = 14, N = 8", _flat_cells, samples=100)


def preset(rounds: int = 6, width: int = 32) -> Preset:
    """Return the flagship for several cells."""
    sizes = ((2, 4, 16, 24), (4, 6, 4, 48), (7, 14, 12, 12), (12, 60, 8, 6))
    cellular = [(_varied(*shape), batch) for *shape, batch in sizes]
    draws = (
        *cellular[:2],
        (_one_user_cells(mixture(8), 4, fading_share=0.4), 16),
        *cellular[2:],
        (_one_user_cells(mixture(20), 1), 16),
    )
    return Preset(
        name="multicell_net",
        summary="Power for any number of cells, users and subcarriers",
        source="ours",
        model="MultiCellNet",
        config={"rounds": rounds, "width": width},
        problem=MultiCell,
        sizes=(None, None, None),
        training=(
            "Without labels, on the logarithm of the sum rate. Fresh `cellular` draws of 2 to "
            "12 cells with 1.5 to 5 users a cell on average, uneven and empty cells among them; in "
            "part with the noise moved by −25 to 40 dB, shadowing, flat subcarriers, stations or "
            "users up to 100 dB apart, and uneven budgets and time shares. A third of the steps "
            "take `interference_net`'s draws as 8 or 20 cells of one user. The weights that ship "
            "are those of version 0.1.0, from narrower draws, trained on for a quarter of "
            "this recipe's steps."
        ),
        snr_range_db=(0, 70),
        phases=(Phase(12_000, 1.5e-3, draws),),
        trials=(
            _trial(2, 4, 16, "slsqp", 300),
            _trial(2, 4, 64, "slsqp", 20),
            _trial(4, 4, 4, "slsqp", 300),
            _trial(7, 14, 16, "slsqp", 20),
            _trial(7, 14, 128, "solve", 50),
            _trial(19, 190, 64, "solve", 10),
            *_hard_trials(),
            Trial("Rayleigh, B = 3, U = 6, N = 8", _rayleigh_cells, "slsqp", 200),
        ),
    )


ENTRIES = (preset,)
