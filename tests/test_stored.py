"""Files that a release wrote open in every later one. Add to `stored/`; never rewrite it."""

from pathlib import Path

import numpy as np
import pytest

import rrmzoo
import solvers

STORED = Path(__file__).parent / "stored"


def test_a_problem_in_format_1():
    problem = solvers.load(STORED / "problem_v1.npz")
    gain = np.arange(1, 19).reshape(2, 3, 3) ** 2 * (1 + 9 * np.eye(3))
    np.testing.assert_array_equal(problem.gain, gain)
    assert (problem.noise.tolist(), problem.max_power) == ([1, 2, 3], 0.5)
    assert problem.weights.tolist() == [[1, 2, 3], [3, 2, 1]]


def test_labels_in_format_1():
    np.testing.assert_array_equal(rrmzoo.load_labels(STORED / "labels_v1"), np.full((2, 3), 0.5))


def test_a_fine_tuned_model():
    model = rrmzoo.load(STORED / "model_v1.keras")
    power = model.allocate(solvers.load(STORED / "problem_v1.npz"))
    np.testing.assert_allclose(power, [[0, 1e-5, 0.49966], [0.49986, 0, 0]], atol=2e-5)
    assert model.card["finetuned"][0]["samples"] == 80


@pytest.mark.parametrize(
    ("kind", "released"),
    [
        ("multicell", [19.461, 21.688, 18.816, 19.765, 19.287, 18.899, 20.623, 21.56]),
        ("d2d", [137.402, 120.363, 178.244, 84.183, 80.65, 100.311, 133.208, 174.425]),
    ],
)
def test_size_free_models_do_no_worse_than_in_their_release(kind, released):
    """Their weights are random, so the learned candidates alone show any feature out of place."""
    model = rrmzoo.load(STORED / f"{kind}_net_v1.keras")
    problem = solvers.load(STORED / f"{kind}_v1.npz")
    x = model.inputs_for(problem)
    learned, full = (
        problem.value(problem.to_watts(np.asarray(model(x, training=training)))) / released
        for training in (True, False)
    )
    assert learned.min() == pytest.approx(1, abs=1e-4)
    assert (full >= learned - 1e-4).all()


def test_problems_in_format_2():
    links, beams, lists, cells = (
        solvers.load(STORED / f"{name}_v2.npz")
        for name in ("problem", "beamforming", "sparse", "multicell_ofdma")
    )
    limits = (links.min_rate, links.max_rate, links.total_power, links.self_gain)
    assert (links.objective, limits, links.groups.tolist()) == (
        "max-min",
        (0.5, 6, 3, 0.1),
        [0, 0, 1],
    )
    assert (beams.channel.tolist(), beams.weights.tolist()) == ([[1, 2j], [3, -1]], [1, 2])
    assert (lists.neighbours.tolist(), lists.far_gain.tolist()) == (
        [[0, 2], [1, 0], [2, 1]],
        [1] * 3,
    )
    assert (cells.serving.tolist(), cells.max_rate) == ([0, 1, 2], 2)


def test_a_wrapped_network_and_its_export_from_the_second_release():
    problem = solvers.Interference(np.eye(3), noise=1, max_power=2)
    for model in (
        rrmzoo.load(STORED / "wrapped_v2.keras"),
        rrmzoo.Exported(STORED / "export_v2.tflite"),
    ):
        np.testing.assert_allclose(model.allocate(problem), [0.5, 0.5, 0.5])
