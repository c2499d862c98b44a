"""The five problems against plain loops, with their slicing, storage and bad input."""

import zipfile
from math import log, log2

import numpy as np
import pytest

import solvers
from solvers import D2D, OFDMA, InputError, Interference, MultiCell, SingleLink


def draw(*shape):
    return np.random.default_rng(sum(shape)).uniform(0.1, 1, shape)


PROBLEMS = [
    SingleLink(draw(3, 5), noise=draw(5), max_power=draw(3), ber=1e-3),
    OFDMA(draw(3, 2, 5), noise=draw(3, 2), max_power=2),
    Interference(draw(3, 4, 4), noise=draw(4), max_power=draw(3, 4), weights=[1, 2, 3, 0]),
    MultiCell(
        draw(3, 4, 3, 2),
        noise=draw(4),
        max_power=draw(3, 3),
        serving=[0, 2, 2, 0],
        shares=[0.3, 0.5, 0.4, 0.7],
    ),
    D2D(
        draw(3, 4, 4, 2),
        noise=draw(3),
        max_power=draw(3, 3),
        cellular_power=draw(2),
        interference_limit=0.3,
        circuit_power=[1, 2, 3],
        objective="efficiency",
    ),
]
LINK, CELL, LINKS, CELLS, PAIRS = PROBLEMS
every_problem = pytest.mark.parametrize("problem", PROBLEMS, ids=repr)


def test_single_link_rate():
    one, power, kappa = LINK[1], draw(5), -1.5 / log(5e-3)
    expected = sum(log2(1 + kappa * one.gain[n] * power[n] / one.noise[n]) for n in range(5))
    assert one.sum_rate(power) == pytest.approx(expected)


def test_ofdma_rates():
    one, power = CELL[1], draw(2, 5)
    expected = [
        sum(log2(1 + one.gain[u, n] * power[u, n] / one.noise[u]) for n in range(5)) for u in (0, 1)
    ]
    np.testing.assert_allclose(one.rates(power), expected)


def test_interference_rates_and_weights():
    one, power, expected = LINKS[1], draw(4), []
    for k in range(4):
        heard = one.noise[k] + sum(one.gain[k, j] * power[j] for j in range(4) if j != k)
        expected.append(log2(1 + one.gain[k, k] * power[k] / heard))
    np.testing.assert_allclose(one.rates(power), expected)
    assert one.sum_rate(power) == pytest.approx(np.dot([1, 2, 3, 0], expected))


def test_multicell_rates():
    one, power, expected = CELLS[1], draw(4, 2), np.zeros(4)
    for u, n in np.ndindex(4, 2):
        heard = one.noise[u]
        for v, station in enumerate(one.serving):
            if station != one.serving[u]:
                heard += one.gain[u, station, n] * one.shares[v] * power[v, n]
        signal = one.gain[u, one.serving[u], n] * power[u, n]
        expected[u] += one.shares[u] * log2(1 + signal / heard)
    np.testing.assert_allclose(one.rates(power), expected)


def test_multicell_defaults_to_the_strongest_station_and_equal_shares():
    problem = MultiCell(np.array([[1, 2], [3, 1], [0, 5]])[..., None], noise=1, max_power=1)
    assert problem.serving.tolist() == [1, 0, 1]
    assert problem.shares.tolist() == [0.5, 1, 0.5]
    np.testing.assert_allclose(problem.replace(serving=[0, 0, 0]).shares, 1 / 3)


def test_d2d_rates_and_objectives():
    one, power, rates = PAIRS[1], draw(3, 2), np.zeros(3)
    for k, m in np.ndindex(3, 2):
        heard = one.noise[k] + one.gain[k + 1, 0, m] * one.cellular_power[m]
        heard += sum(one.gain[k + 1, j + 1, m] * power[j, m] for j in range(3) if j != k)
        rates[k] += log2(1 + one.gain[k + 1, k + 1, m] * power[k, m] / heard)
    np.testing.assert_allclose(one.rates(power), rates)
    assert one.value(power) == pytest.approx(sum(rates / (power.sum(axis=1) + np.array([1, 2, 3]))))
    assert one.replace(objective="rate").value(power) == pytest.approx(rates.sum())
    assert one.replace(objective="power").value(power) == pytest.approx(power.sum())


@pytest.mark.parametrize(
    "power, feasible",
    [([1, 1], True), ([1.001, 0], False), ([0.5, 1.501], False), ([0.4, 0.4], False)],
)
def test_d2d_checks_the_limit_the_budget_and_the_rate(power, feasible):
    limits = {"cellular_power": 0, "interference_limit": [1, np.inf], "min_rate": 1}
    problem = D2D(np.ones((2, 2, 2)), noise=1, max_power=2, **limits)
    assert problem.feasible([power]) == feasible


def test_ofdma_allows_one_user_a_subcarrier():
    problem = OFDMA(np.ones((2, 2)), noise=1, max_power=2)
    assert problem.feasible([[1, 0], [0, 1]]) and not problem.feasible([[1, 0], [1, 0]])


@every_problem
def test_feasibility_has_a_relative_tolerance(problem):
    full = solvers.equal_power(problem)
    assert problem.feasible(full * (1 + 5e-7)).all()
    for wrong in (full * (1 + 2e-6), -full, full * np.nan):
        assert not problem.feasible(wrong).any()


@every_problem
def test_slices_score_as_the_batch_does(problem):
    power = draw(*problem.power_shape)
    for index in (1, -1, slice(1, 3), [2, 0], np.array([True, False, True])):
        np.testing.assert_allclose(problem[index].value(power[index]), problem.value(power)[index])
    assert problem[0].value(power[0]).shape == ()


@every_problem
@pytest.mark.parametrize("index", [slice(None), slice(1), 2])
def test_a_saved_problem_comes_back(problem, index, tmp_path):
    part = problem[index]
    part.save(tmp_path / "problem.npz")
    loaded = solvers.load(tmp_path / "problem.npz")
    assert type(loaded) is type(part) and loaded.single == part.single
    np.testing.assert_equal(loaded.fields(), part.fields())


def test_a_saved_problem_past_the_size_limit_is_refused_from_its_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("gain.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (2**20, 2**10, 2**10)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(InputError, match="past the limit"):
        solvers.load(tmp_path / "a.npz")


def test_a_problem_keeps_a_private_power_gain():
    given = np.array([3 + 4j, 1j])
    problem = SingleLink(given, noise=1, max_power=1)
    given[:] = 0
    assert problem.gain.tolist() == [25, 1] and not problem.gain.flags.writeable


@pytest.mark.parametrize(
    "problem, changes, message",
    [
        (LINK, {"gain": [-93.1, -80]}, "dB"),
        (LINK, {"gain": [1, np.nan]}, "NaN"),
        (LINK, {"gain": [[1, 2], [3]]}, "ragged"),
        (LINK, {"gain": []}, "empty"),
        (LINK, {"gain": ["1"]}, "real numbers"),
        (LINK, {"gain": np.broadcast_to(1.0, (2**20, 2**10))}, "past the limit"),
        (LINK, {"noise": 0}, "positive"),
        (LINK, {"noise": None}, "required"),
        (LINK, {"noise": 1e-40}, "same unit"),
        (LINK, {"ber": 0.3}, "below 0.2"),
        (CELL, {"max_power": -3}, "not in dB"),
        (LINKS, {"gain": np.ones((3, 4))}, "as many receivers"),
        (LINKS, {"weights": [1, 2]}, "one value a user"),
        (CELLS, {"serving": [0, 1, 3, 0]}, "from 0 to 2"),
        (CELLS, {"shares": 0.6}, "at most 1"),
        (PAIRS, {"objective": "speed"}, "choose rate"),
        (PAIRS, {"circuit_power": 0}, "positive circuit_power"),
    ],
)
def test_bad_input_names_its_cause(problem, changes, message):
    with pytest.raises(InputError, match=message):
        problem.replace(**changes)


@pytest.mark.parametrize("power, message", [(np.ones(4), "shape"), (-np.ones(5), "negative")])
def test_a_bad_allocation_has_no_rate(power, message):
    with pytest.raises(InputError, match=message):
        LINK.sum_rate(power)


@pytest.mark.parametrize(
    "entries, message",
    [
        ({"gain": [1.0]}, "not a saved problem"),
        ({"gain": [1.0], "problem": "ofdma", "format_version": 99}, "upgrade"),
        ({"gain": np.array([{}], dtype=object)}, "not a readable"),
    ],
)
def test_foreign_files_are_refused(entries, message, tmp_path):
    np.savez(tmp_path / "other.npz", **entries)
    with pytest.raises(InputError, match=message):
        solvers.load(tmp_path / "other.npz")


@pytest.mark.parametrize("name", ["problem.csv", "missing/problem.npz"])
def test_a_refused_save_leaves_nothing(name, tmp_path):
    with pytest.raises(InputError):
        LINK.save(tmp_path / name)
    assert not list(tmp_path.iterdir())
