import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

import solvers
from rrmzoo.cli.main import main
from rrmzoo.presets.registry import PRESETS

BARE = "--problem interference --noise 1 --max-power 1"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gain = np.random.default_rng(0).exponential(size=(30, 4, 4))
    np.save("gain.npy", gain)
    np.save("nan.npy", np.where(gain > 2, np.nan, gain))
    np.save("db.npy", 10 * np.log10(gain))
    np.save("wide.npy", gain[:, :3])
    np.savez("two.npz", first=gain, second=gain)


def rrmzoo(line):
    return main(shlex.split(line))


def test_the_main_job(tmp_path, capsys):
    assert rrmzoo("generate ad-hoc -o site.npz --samples 40 --links 6 --no-fading") == 0
    assert rrmzoo("finetune interference_net site.npz -o site.keras --steps 2") == 0
    assert rrmzoo("allocate site.keras site.npz -o power.npy") == 0
    assert rrmzoo("export site.keras -o served") == 0
    capsys.readouterr()
    assert rrmzoo("compare site.npz --methods solve site.keras --json --plot bars.png") == 0
    best, tuned = json.loads(capsys.readouterr().out)
    assert set(best) == {
        *("method", "value", "relative", "feasible", "served", "rate_p5", "seconds_per_sample"),
        *("standard_error", "relative_error"),
    }
    rate = solvers.load("site.npz").sum_rate(np.load("power.npy")).mean()
    assert tuned["value"] == pytest.approx(rate)
    assert tuned["relative"] == pytest.approx(rate / best["value"])
    assert (tmp_path / "bars.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "served" / "saved_model.pb").exists()


@pytest.mark.parametrize("noise", ["--noise -10dBm", "--noise=-10dBm", "--noise 1e-4"])
def test_a_negative_value_needs_no_equals_sign(noise):
    assert rrmzoo(f"allocate wmmse gain.npy -o out.npy {noise} --max-power 200mW") == 0
    problem = solvers.Interference(np.load("gain.npy"), noise=1e-4, max_power=0.2)
    np.testing.assert_allclose(np.load("out.npy"), solvers.wmmse(problem), atol=1e-6)


def test_a_delay_scores_on_later_samples(capsys):
    assert rrmzoo(f"compare gain.npy {BARE} --methods solve --delay 3 --json") == 0
    problem = solvers.Interference(np.load("gain.npy"), noise=1, max_power=1)
    expected = problem[3:].sum_rate(solvers.solve(problem[:-3])).mean()
    assert json.loads(capsys.readouterr().out)[0]["value"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "given", ["gain.npy --actual true.npy", "both.npz --key seen --actual @true"]
)
def test_other_channels_score_what_was_chosen(given, capsys):
    seen = solvers.Interference(np.load("gain.npy"), noise=1, max_power=1)
    true = seen.replace(gain=seen.gain[::-1])
    np.save("true.npy", true.gain)
    np.savez("both.npz", seen=seen.gain, true=true.gain)
    assert rrmzoo(f"compare {given} {BARE} --methods solve --json") == 0
    expected = true.sum_rate(solvers.solve(seen)).mean()
    assert json.loads(capsys.readouterr().out)[0]["value"] == pytest.approx(expected)


def test_effort_reaches_solve_and_nothing_else(capsys):
    for method, cause in (("solve", "effort must be at least"), ("wmmse", "is for solve")):
        assert rrmzoo(f"allocate {method} gain.npy -o out.npy {BARE} --effort -1") == 2
        assert cause in capsys.readouterr().err
    assert rrmzoo(f"allocate solve gain.npy -o out.npy {BARE} --effort 3") == 0


def test_list_names_every_preset(capsys):
    assert rrmzoo("list") == 0
    assert set(PRESETS) <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"allocate solve nan.npy -o out.npy {BARE}", "NaN"),
        (f"allocate solve db.npy -o out.npy {BARE}", "--values db"),
        (f"allocate solve wide.npy -o out.npy {BARE}", "shape"),
        (f"allocate solve two.npz -o out.npy {BARE}", "--key"),
        (f"allocate solve absent.npy -o out.npy {BARE}", "absent.npy"),
        (f"allocate nonet gain.npy -o out.npy {BARE}", "no preset named"),
        (f"allocate solve gain.npy -o gain.npy {BARE}", "input"),
        (f"allocate solve gain.npy -o nowhere/out.npy {BARE}", "nowhere"),
        (f"allocate water_filling gain.npy -o out.npy {BARE}", "not Interference"),
        (f"allocate wmmse_dnn_k10 gain.npy -o out.npy {BARE}", "interference_net"),
        ("allocate wmmse gain.npy -o out.npy --max-power 1", "noise"),
        (f"finetune interference_net gain.npy -o out.h5 {BARE}", ".keras"),
        (f"finetune wmmse gain.npy -o out.keras {BARE}", "wmmse"),
        ("export interference_net -o .", "folder"),
        ("generate rayleigh -o out.npz --side 3", "no option"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(line, cause, tmp_path, capsys):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert rrmzoo(line) == 2
    (error,) = [text for text in capsys.readouterr().err.splitlines() if text.startswith("error")]
    assert cause in error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_solver_commands_never_import_tensorflow():
    program = f"""
import sys
from rrmzoo.cli.main import main
for line in ("list", "generate rayleigh -o a.npz --samples 3", "allocate solve a.npz -o a.npy",
             "compare gain.npy {BARE} --methods wmmse solve"):
    assert main(line.split()) == 0
assert not {{"tensorflow", "keras", "cvxpy"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
