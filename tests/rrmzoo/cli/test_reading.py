import argparse
import sys

import numpy as np
import pytest

from rrmzoo.channels import generate
from rrmzoo.cli import reading
from solvers import D2D, InputError, Interference, SingleLink


def read_with(path, flags, implied=None):
    parser = argparse.ArgumentParser()
    reading.add_arguments(parser)
    return reading.read_problem(path, parser.parse_args(flags.split()), implied)


def test_it_says_how_the_file_was_read(tmp_path, capsys):
    np.savez(tmp_path / "a.npz", H=np.dstack([[[10.0, 1], [1, 10]]] * 3))
    flags = "--values amplitude --axes rx,tx,sample --noise=-10dBm --max-power 1mW --weights 1,2"
    problem = read_with(tmp_path / "a.npz", flags, Interference)
    assert problem.weights.tolist() == [1, 2]
    out, err = capsys.readouterr()
    assert not out
    assert "'H' as amplitudes (rx=2, tx=2, sample=3) for interference; median SNR 30.0 dB" in err


def test_a_saved_problem_keeps_its_kind_and_takes_overrides(tmp_path):
    generate("underlay", samples=3).save(tmp_path / "p.npz")
    problem = read_with(tmp_path / "p.npz", "--objective power --cellular-power 10dBm", SingleLink)
    assert isinstance(problem, D2D)
    assert (problem.objective, problem.min_rate) == ("power", 3)
    assert problem.cellular_power == pytest.approx(0.01)


def test_dead_channels_are_reported(tmp_path, capsys):
    np.save(tmp_path / "a.npy", np.zeros(4))
    assert read_with(tmp_path / "a.npy", "--problem single-link --noise 1 --max-power 1").single
    assert "median SNR -inf dB" in capsys.readouterr().err


def test_the_further_keywords_are_flags(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((3, 3)))
    flags = (
        "--noise 1 --max-power 1 --min-rate 0.1 --max-rate 7.4 --total-power 30dBm --groups 0,0,1 "
        "--self-gain 0.1,0.2,0.3 --on-off"
    )
    problem = read_with(tmp_path / "a.npy", flags, Interference)
    assert (problem.min_rate, problem.max_rate, problem.total_power) == (0.1, 7.4, 1)
    assert (problem.groups.tolist(), problem.self_gain[2], problem.on_off) == ([0, 0, 1], 0.3, True)
    problem.save(tmp_path / "p.npz")
    assert read_with(tmp_path / "p.npz", "").on_off
    changed = read_with(tmp_path / "p.npz", "--no-on-off --objective max-min")
    assert (changed.on_off, changed.objective) == (False, "max-min")


def test_a_users_objective_is_imported_from_a_flag_and_never_from_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "own_goals.py").write_text(
        "import solvers\n"
        "def spent(xp, rates, power): return xp.sum(power, axis=-1)\n"
        "thrift = solvers.Objective(spent, minimised=True)\n"
    )
    np.savez("a.npz", H=np.ones((2, 2)), goal="own_goals:spent")
    np.savez(
        "p.npz",
        format_version=2,
        problem="interference",
        gain=np.ones((2, 2)),
        noise=1,
        max_power=1,
        objective="own_goals:spent",
    )
    flags = "--problem interference --noise 1 --max-power 1 --objective "
    for path, words in (("a.npz", flags + "@goal"), ("p.npz", "")):
        with pytest.raises(InputError, match="choose rate"):
            read_with(path, words)
    assert "own_goals" not in sys.modules
    assert read_with("a.npz", flags + "own_goals:spent").value([0.25, 0.5]) == 0.75
    assert read_with("a.npz", flags + "own_goals.py:thrift").minimised
    with pytest.raises(InputError, match="no attribute 'absent'"):
        read_with("a.npz", flags + "own_goals:absent")


def test_a_tables_flags(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("0,1,2\n90,100,7\n")
    flags = "--header yes --columns 0:2 --values loss-db --noise 1e-12 --max-power 1"
    np.testing.assert_allclose(
        read_with(tmp_path / "a.csv", flags, SingleLink).gain, [[1e-9, 1e-10]]
    )
    assert "without 1 heading row(s) and 1 column(s) as path losses" in capsys.readouterr().err
