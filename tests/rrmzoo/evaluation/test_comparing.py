import dataclasses

import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.evaluation.methods import default_methods
from solvers.registry import SOLVERS


def test_two_links_that_exclude_each_other_by_hand():
    problem = solvers.Interference([[7, 6], [2, 3]], noise=1, max_power=1)
    equal, best = rrmzoo.compare(problem, ["equal_power", "solve"])
    assert (equal["value"], equal["served"], equal["rate_p5"]) == pytest.approx((2, 1, 1))
    assert (best["value"], best["served"], best["relative"]) == pytest.approx((3, 0.5, 1))
    assert equal["relative"] == pytest.approx(2 / 3)


def test_a_function_is_a_method_and_overspending_shows():
    def greedy(problem):
        return 2 * solvers.equal_power(problem)

    (row,) = table = rrmzoo.compare(rrmzoo.generate("rayleigh", samples=5), [greedy])
    assert (row["method"], row["feasible"]) == ("greedy", 0)
    assert str(table).splitlines()[1].startswith("greedy")


def test_stale_choices_are_scored_on_the_actual_channel():
    seen, actual = (rrmzoo.generate("rayleigh", samples=20, seed=seed) for seed in (0, 1))
    (row,) = rrmzoo.compare(seen, ["solve"], actual=actual)
    assert row["value"] == pytest.approx(actual.sum_rate(solvers.solve(seen)).mean())


def test_outage_counts_only_the_draws_that_have_a_solution():
    problem = rrmzoo.generate("underlay", samples=200, side=30)
    equal, best = rrmzoo.compare(problem, ["equal_power", "solve"])
    assert best["outage"] == 0
    assert 0.6 < best["feasible"] < 0.9
    assert equal["outage"] == pytest.approx(1 - equal["feasible"] / best["feasible"])


def test_all_zero_channels_have_no_ratio():
    problem = solvers.Interference(np.zeros((3, 2, 2)), noise=1, max_power=1)
    assert rrmzoo.compare(problem, ["wmmse"])[0]["relative"] is None


def test_the_default_is_baselines_solvers_and_the_presets_that_fit():
    methods = default_methods(rrmzoo.generate("rayleigh", samples=2000, links=20))
    assert methods[:3] == ["equal_power", "random_power", "strongest_links"]
    assert {"wmmse", "solve", "interference_net", "wmmse_dnn_k20"} <= set(methods)
    assert not {"wmmse_dnn_k10", "certify", "water_filling"} & set(methods)


def test_a_failing_solver_leaves_a_default_table_but_stops_one_that_names_it(monkeypatch):
    def fail(problem):
        raise solvers.SolverError("no convergence")

    monkeypatch.setitem(SOLVERS, "slsqp", dataclasses.replace(SOLVERS["slsqp"], function=fail))
    problem = rrmzoo.generate("rayleigh", samples=2, links=3)
    with pytest.warns(UserWarning, match="slsqp is left out"):
        assert "slsqp" not in [row["method"] for row in rrmzoo.compare(problem)]
    with pytest.raises(solvers.SolverError):
        rrmzoo.compare(problem, ["slsqp"])
