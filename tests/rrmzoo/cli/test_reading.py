import argparse

import numpy as np
import pytest

from rrmzoo.channels import generate
from rrmzoo.cli import reading
from solvers import D2D, Interference, SingleLink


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
