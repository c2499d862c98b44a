"""Properties of `d2d_net`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rrmzoo
import solvers
from rrmzoo.channels import hard
from solvers.problems.d2d import OBJECTIVES

pytestmark = pytest.mark.filterwarnings("ignore::rrmzoo.channels.snr_range.OutOfRangeWarning")
POWERS = ("noise", "max_power", "cellular_power", "interference_limit", "circuit_power")


@pytest.fixture(scope="module")
def model():
    return rrmzoo.load("d2d_net")


@st.composite
def problems(draw):
    """Underlay channels of any size and objective, with limits that differ by pair and channel."""
    pairs, channels, seed = (draw(st.integers(1, most)) for most in (7, 5, 10_000))
    objective, rng = draw(st.sampled_from(OBJECTIVES)), np.random.default_rng(seed)
    sizes = {"pairs": pairs, "channels": channels, "side": 45 * pairs**0.5}
    return rrmzoo.generate("underlay", samples=9, seed=seed, objective=objective, **sizes).replace(
        max_power=rng.uniform(0.02, 0.4, pairs),
        min_rate=rng.choice([0, 0.5, 2, 4], pairs),
        circuit_power=rng.uniform(0.01, 0.2, pairs),
        interference_limit=10 ** rng.uniform(-10, -8, channels),
    )


def typical_gap(power, expected):
    """The median over the samples, since rounding may tip the odd choice among candidates."""
    gap = np.abs(power - expected).max(axis=(1, 2))
    return np.median(gap / (expected.max(axis=(1, 2)) + 1e-30))


def alone(snr, **keywords):
    """Return one pair on as many channels as there are SNRs, with no cellular link."""
    gain = np.zeros((2, 2, len(snr)))
    gain[1, 1] = snr
    return solvers.D2D(
        gain, noise=1, max_power=1, cellular_power=0, interference_limit=np.inf, **keywords
    )


@given(problem=problems(), seed=st.integers(0, 100))
def test_relabelling_pairs_and_channels_relabels_the_powers(model, problem, seed):
    pairs, channels = map(np.random.default_rng(seed).permutation, problem.power_shape[1:])
    links = [0, *(1 + pairs)]
    shuffled = problem.replace(
        gain=problem.gain[:, links][:, :, links][..., channels],
        interference_limit=problem.interference_limit[channels],
        **{k: getattr(problem, k)[pairs] for k in ("max_power", "min_rate", "circuit_power")},
    )
    expected = model.allocate(problem)[:, pairs][..., channels]
    assert typical_gap(model.allocate(shuffled), expected) < 1e-3


@given(problem=problems(), unit=st.floats(1e-6, 1e6), path=st.floats(1e-9, 1e9))
def test_units_and_a_common_path_loss_do_not_matter(model, problem, unit, path):
    limits = {name: unit * getattr(problem, name) for name in POWERS}
    limits |= {name: path * limits[name] for name in ("noise", "interference_limit")}
    power = model.allocate(problem.replace(gain=path * problem.gain, **limits))
    assert typical_gap(power / unit, model.allocate(problem)) < 1e-3


@given(problem=problems())
def test_budgets_and_the_interference_limit_hold_even_when_no_rate_can(model, problem):
    for min_rate in (problem.min_rate, 500.0):
        power = model.allocate(problem.replace(min_rate=min_rate))
        assert problem.replace(min_rate=0).feasible(power).all()


def test_one_pair_is_water_filled(model):
    snr = [40.0, 9.0, 4.0, 0.3]
    link = solvers.SingleLink(snr, noise=1, max_power=1)
    best = link.sum_rate(solvers.water_filling(link))
    assert alone(snr).sum_rate(model.allocate(alone(snr))) > 0.995 * best


def test_one_pair_gets_the_least_power_for_its_rate(model):
    problem = alone([400.0, 100.0], min_rate=6, objective="power")
    level = np.sqrt(2**6 / (400 * 100))
    power = model.allocate(problem)
    assert problem.feasible(power)
    assert power.sum() == pytest.approx(2 * level - 1 / 400 - 1 / 100, rel=0.01)


@pytest.mark.parametrize("circuit_power", [0.003, 0.1, 10.0])
def test_one_pair_finds_its_most_efficient_power(model, circuit_power):
    problem = alone([1e3], circuit_power=circuit_power, objective="efficiency")
    grid = np.geomspace(1e-5, 1, 2000)
    best = np.max(np.log2(1 + 1e3 * grid) / (grid + circuit_power))
    assert problem.value(model.allocate(problem)) > 0.99 * best


def test_no_minimum_rate_needs_no_power(model):
    problem = rrmzoo.generate("underlay", samples=20, objective="power")
    power = model.allocate(problem.replace(min_rate=[0, 1]))
    assert not power[:, 0].any()
    assert power[:, 1].any(axis=-1).all()


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_identical_pairs_that_jam_each_other_take_a_channel_each(model, objective):
    gain = np.pad(np.full((2, 2, 2), 1e3), ((1, 0), (1, 0), (0, 0)))
    problem = alone([1.0], min_rate=4, circuit_power=1, objective=objective).replace(gain=gain)
    assert problem.feasible(model.allocate(problem))


@pytest.mark.parametrize(
    ("objective", "low", "high"), [("rate", 0.99, 1), ("efficiency", 0.99, 1), ("power", 1, 1.05)]
)
def test_near_the_optimum_for_two_pairs(model, objective, low, high):
    problem = rrmzoo.generate("underlay", samples=3000, seed=3, objective=objective)
    (row,) = rrmzoo.compare(problem, [model])
    assert low <= row["relative"] <= high
    assert row["outage"] <= 0.005


def test_near_the_solver_for_six_pairs(model):
    problem = rrmzoo.generate("underlay", samples=60, seed=3, pairs=6, channels=4, side=120)
    (row,) = rrmzoo.compare(problem, [model])
    assert row["relative"] >= 0.97
    assert row["outage"] <= 0.02


def test_near_the_solver_in_a_crowd(model):
    (row,) = rrmzoo.compare(hard.dense_d2d(3, 10, pairs=24, channels=8), [model])
    assert row["relative"] >= 0.97
    assert row["outage"] == 0


def test_pairs_on_a_ring_take_every_second_channel(model):
    own = np.eye(8)
    gain = 1e3 * (own + 0.5 * (np.roll(own, 1, 0) + np.roll(own, -1, 0)))
    gain = np.pad(np.stack([gain, gain], axis=-1), ((1, 0), (1, 0), (0, 0)))
    problem = alone([1.0], min_rate=1).replace(gain=gain)
    assert problem.sum_rate(model.allocate(problem)) > 0.999 * 8 * np.log2(1 + 1e3)
