import json

import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.cli.main import main
from rrmzoo.fairness import ProportionalFair, compare_fairness

UNIT = {"noise": 1, "max_power": 1}


def rivals(slots, direct=(255.0, 15.0, 3.0), **keywords):
    """Links that drown one another, so that only one can be on in a slot."""
    gain = np.where(np.eye(len(direct)), direct, 1e9)
    return solvers.Interference(np.tile(gain, (slots, 1, 1)), noise=1, max_power=1, **keywords)


def best_link(problem):
    return np.eye(len(problem.gain))[np.argmax(problem.weights * np.log1p(np.diag(problem.gain)))]


@pytest.mark.parametrize("priorities", [(1, 1, 1), (1, 1, 2)])
def test_rivals_share_the_time_by_priority(priorities):
    problem = rivals(600, weights=priorities)
    rates = problem.rates(ProportionalFair(best_link).allocate(problem)).mean(axis=0)
    np.testing.assert_allclose(rates, np.multiply((8, 4, 2), priorities) / sum(priorities), 0.03)


def test_a_dead_link_takes_no_time():
    problem = rivals(200, (255.0, 0.0, 3.0))
    rates = problem.rates(ProportionalFair("solve").allocate(problem)).mean(axis=0)
    np.testing.assert_allclose(rates, [4, 0, 1], rtol=0.03)


def test_single_calls_go_on_from_one_another():
    problem, fair = rrmzoo.generate("ad-hoc", samples=30, doppler_hz=40), ProportionalFair("wmmse")
    one_by_one = [fair.allocate(problem[slot]) for slot in range(30)]
    np.testing.assert_array_equal(one_by_one, ProportionalFair("wmmse").allocate(problem))
    with pytest.raises(solvers.InputError, match="has served 10 links"):
        fair.allocate(rivals(1))


def test_the_table_trades_sum_rate_for_the_weakest_links():
    problem = rrmzoo.generate("ad-hoc", samples=300, doppler_hz=40)
    table = compare_fairness(problem)
    plain, fair = table["solve"], table["fair solve"]
    assert plain.sum_rate == pytest.approx(problem.sum_rate(solvers.solve(problem)).mean())
    assert fair.sum_rate < plain.sum_rate
    assert fair.rate_p5 > 5 * plain.rate_p5 and fair.geometric_mean > plain.geometric_mean
    assert f"{fair.rates[9]:.3f}" in repr(table).splitlines()[10]


def flat_cell(slots, snrs=(255.0, 15.0, 3.0), **keywords):
    """One subcarrier, so that users take turns at full power."""
    return solvers.OFDMA(np.tile(np.c_[list(snrs)], (slots, 1, 1)), **UNIT | keywords)


@pytest.mark.parametrize("method", ["max_rate_scheduler", "solve"])
def test_a_cell_s_users_get_equal_turns_at_their_capped_rates(method):
    table = compare_fairness(flat_cell(90, max_rate=6), method)
    np.testing.assert_allclose(table[method].rates, [6, 0, 0], atol=1e-9)
    np.testing.assert_allclose(table[f"fair {method}"].rates, [6 / 3, 4 / 3, 2 / 3], rtol=0.04)


def test_the_average_follows_the_actual_rates():
    seen, actual = flat_cell(4), flat_cell(4, (3.0, 1.0, 7.0))
    fair = ProportionalFair("max_rate_scheduler")
    power = fair.allocate(seen, actual)
    np.testing.assert_allclose(fair.average, actual.rates(power).mean(axis=0))
    table = compare_fairness(seen, "max_rate_scheduler", actual=actual)
    np.testing.assert_allclose(table["fair max_rate_scheduler"].rates, fair.average)
    assert table["max_rate_scheduler"].sum_rate == pytest.approx(2)
    with pytest.raises(solvers.InputError, match="actual must match"):
        fair.allocate(seen, actual[:2])


def test_dead_and_unweighted_users_and_empty_cells_stay_out_of_the_measures():
    gain = np.zeros((40, 5, 3, 1))
    gain[:, :3, 0, 0], gain[:, 4, 2] = (15, 255, 3), 7
    problem = solvers.MultiCellOFDMA(gain, serving=[0, 0, 0, 0, 2], weights=[1, 0, 1, 1, 1], **UNIT)
    run = compare_fairness(problem, "max_rate_scheduler")["fair max_rate_scheduler"]
    np.testing.assert_allclose(run.rates, [2, 0, 1, 0, 3])
    assert (run.cell_rate, run.geometric_mean) == pytest.approx((3, 6 ** (1 / 3)))
    assert run.rate_p5 == pytest.approx(1.1)


def test_users_on_one_beam_share_the_time():
    channel = np.outer(np.sqrt([15, 3]), [0.6, 0.8j])
    problem = solvers.Beamforming(np.tile(channel, (30, 1, 1)), **UNIT)
    table = compare_fairness(problem, "solve")
    np.testing.assert_allclose(table["solve"].rates, [4, 0], atol=1e-3)
    np.testing.assert_allclose(table["fair solve"].rates, [2, 1], rtol=0.1)


def test_sparse_rivals_share_the_time():
    def best_alone(slot):
        return np.eye(3)[np.argmax(slot.weights * np.log1p(slot.gain[:, 0]))]

    problem = solvers.SparseInterference.from_matrix(rivals(60).gain, keep=3, **UNIT)
    rates = problem.rates(ProportionalFair(best_alone).allocate(problem)).mean(axis=0)
    np.testing.assert_allclose(rates, np.array([8, 4, 2]) / 3, rtol=0.06)


def test_joint_scheduling_beats_the_usual_scheduler():
    slots = rrmzoo.generate("sectors", samples=100, sites=1, doppler_hz=40)
    table = compare_fairness(slots, ["max_rate_scheduler", "solve"], memory=30)
    usual, joint = table["fair max_rate_scheduler"], table["fair solve"]
    assert joint.geometric_mean > 1.1 * usual.geometric_mean and joint.rate_p5 > usual.rate_p5
    assert [line[:6] for line in repr(table).splitlines()[1:]] == [
        "sum   ",
        "a cell",
        "geomet",
        "5 % ra",
    ]


@pytest.mark.parametrize(
    "problem, method, message",
    [
        (solvers.MultiCell(np.ones((2, 2, 2)), **UNIT), "solve", "have weights.*MultiCellOFDMA"),
        (rivals(2, objective="max-min"), "solve", 'objective="rate"'),
        (flat_cell(2), "water_filling", "does not serve weights"),
    ],
)
def test_what_cannot_be_made_fair_is_refused_and_leaves_no_trace(problem, method, message):
    fair = ProportionalFair(method)
    for call in fair.allocate, lambda slots: compare_fairness(slots, method):
        with pytest.raises(solvers.InputError, match=message):
            call(problem)
    assert fair.average is None


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    slots = rrmzoo.generate("sectors", samples=12, sites=1, users_per_sector=2, doppler_hz=40)
    slots.save("slots.npz")
    line = "fairness slots.npz --delay 2 --memory 5 --json --plot a.png -o p.npy"
    assert main(line.split()) == 0
    rows = json.loads(capsys.readouterr().out)
    power = ProportionalFair("solve", 5).allocate(slots[:10], slots[2:])
    np.testing.assert_array_equal(np.load("p.npy"), power)
    assert [row["method"] for row in rows][::3] == ["max_rate_scheduler", "fair solve"]
    assert rows[-1]["cell_rate"] == pytest.approx(slots[2:].sum_rate(power).mean() / 3)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
