"""Errors, conversions and plots of `compare`, and `sweep`."""

import json

import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.cli.main import main

AWKWARD = r"_50% $\beta$ <b>&{x}"


@pytest.fixture(scope="module")
def problem():
    return rrmzoo.generate("rayleigh", samples=300, links=4, snr_db=10)


@pytest.fixture(scope="module")
def table(problem):
    return rrmzoo.compare(problem, {"wmmse": "wmmse", AWKWARD: solvers.equal_power, "s": "solve"})


def test_each_sample_is_kept(problem, table):
    power = solvers.wmmse(problem)
    np.testing.assert_allclose(table.values["wmmse"], problem.value(power))
    np.testing.assert_allclose(table.rates["wmmse"], problem.rates(power))


def test_the_errors_are_those_of_a_bootstrap(table):
    rows = np.random.default_rng(0).integers(300, size=(4000, 300))
    own, best = (table.values[name][rows].mean(axis=1) for name in ("wmmse", "s"))
    assert table[0]["standard_error"] == pytest.approx(own.std(), rel=0.05)
    assert table[0]["relative_error"] == pytest.approx((own / best).std(), rel=0.05)
    assert (table[2]["relative"], table[2]["relative_error"]) == (1, 0)


def test_one_sample_has_no_error(problem):
    (row,) = rrmzoo.compare(problem[0], "wmmse")
    assert row["standard_error"] is None and row["relative_error"] is None


def test_a_worse_negative_value_is_below_the_yardstick(problem):
    debt = solvers.Objective(lambda xp, rates, power: xp.sum(rates, axis=-1) - 100)
    good, poor = solvers.wmmse(problem), solvers.equal_power(problem)
    (row,) = rrmzoo.compare(problem.replace(objective=debt), [poor], yardstick=good)
    lost = (problem.value(good) - problem.value(poor)).mean()
    assert row["relative"] == pytest.approx(1 - lost / (100 - problem.value(good).mean()))


def test_arrays_are_methods_and_equal_names_are_numbered(problem, table, tmp_path):
    power = solvers.wmmse(problem)
    rows = rrmzoo.compare(problem, [power, power.tolist()])
    assert [row["method"] for row in rows] == ["given", "given (2)"]
    assert rows[0]["value"] == rows[1]["value"] == table[0]["value"]
    assert rows[0]["seconds_per_sample"] is None
    np.savetxt(tmp_path / "mine.csv", power, delimiter=",")
    assert rrmzoo.compare(problem, tmp_path / "mine.csv")[0]["value"] == table[0]["value"]


@pytest.mark.parametrize(
    "method, message", [(np.ones((3, 3)), "has shape"), (7, "not a int"), (solvers.D2D, "not a")]
)
def test_a_wrong_kind_of_method_is_named(problem, method, message):
    with pytest.raises(solvers.InputError, match=message):
        rrmzoo.compare(problem, [method])


def test_names_stay_text_in_every_format(table, tmp_path):
    assert table.to_pandas()["method"].tolist() == ["wmmse", AWKWARD, "s"]
    assert (
        r"\_50\% \$\textbackslash{}beta\$ \textless{}b\textgreater{}\&\{x\} &" in table.to_latex()
    )
    assert "&lt;b&gt;&amp;" in table._repr_html_() and "<b>" not in table._repr_html_()
    for plot in (table.plot, table.plot_cdf):
        plot(tmp_path / "figure.svg")
        assert r"_50% $\beta$ &lt;b&gt;" in (tmp_path / "figure.svg").read_text()
    with pytest.raises(solvers.InputError, match="suffix"):
        table.plot(tmp_path / "figure.doc")


def test_a_sweep_is_a_comparison_at_each_point(tmp_path):
    over, methods = {"snr_db": [0, 20], "links": [2, 3]}, ["equal_power", "wmmse"]
    rows = rrmzoo.sweep("rayleigh", methods, over, samples=50, seed=3)
    last = rrmzoo.generate("rayleigh", samples=50, seed=3, snr_db=20, links=3)
    assert len(rows) == 8 and list(rows[-1])[:3] == ["snr_db", "links", "method"]
    assert rows[-1]["value"] == pytest.approx(last.value(solvers.wmmse(last)).mean())
    assert rows.to_pandas().shape[0] == 8
    assert rows.to_latex().count(r"\\") == 5
    rows.plot(tmp_path / "sweep.svg")
    assert "links = 3" in (tmp_path / "sweep.svg").read_text()


def test_a_sweep_takes_a_function_or_a_keyword_of_the_problem(problem):
    by_function = rrmzoo.sweep(problem.replace, "equal_power", {"noise": [1.0, 2.0]})
    options = {"samples": 300, "links": 4}
    by_name = rrmzoo.sweep("rayleigh", "equal_power", {"noise": [1.0, 2.0]}, **options)
    assert [row["value"] for row in by_function] == [row["value"] for row in by_name]
    assert by_name[0]["value"] > by_name[1]["value"]


@pytest.mark.parametrize(
    "over, message",
    [
        ({}, "over gives"),
        ({"links": 5}, "list of"),
        ({"ber": [0.1]}, "neither"),
        ({"x": [1]}, "no option"),
    ],
)
def test_a_bad_grid_is_named(over, message):
    with pytest.raises(solvers.InputError, match=message):
        rrmzoo.sweep("rayleigh", ["wmmse"], over, samples=2)


def test_the_sweep_command(capsys):
    words = "sweep rayleigh --over snr-db=-10,10 --methods wmmse --links 3 --samples 20 --json"
    assert main(words.split()) == 0
    expected = rrmzoo.sweep("rayleigh", "wmmse", {"snr_db": [-10, 10]}, links=3, samples=20)
    assert [row["value"] for row in json.loads(capsys.readouterr().out)] == [
        row["value"] for row in expected
    ]
