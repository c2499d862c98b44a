"""What is particular to paper 1's models."""

import keras
import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo import models
from rrmzoo.losses import BudgetedSquaredError
from rrmzoo.models.parts.runner import PIECE_VALUES
from rrmzoo.training.batches import training_data

pytestmark = pytest.mark.filterwarnings("ignore::rrmzoo.channels.snr_range.OutOfRangeWarning")
rng = np.random.default_rng


def relative(problem, power, best):
    return problem.sum_rate(power).sum() / problem.sum_rate(best).sum()


@pytest.mark.parametrize(
    ("name", "kernels"),
    [
        ("PowerDNN", [(32, 300), *[(300, 300)] * 4, (300, 32)]),
        ("Pipeline", [(128, 200), (200, 128), (32, 100), (100, 100), (100, 100), (100, 32)]),
        ("WmmseDNN", [(100, 200), (200, 80), (80, 50), (50, 10)]),
        ("MultiCellCNN", [(2, 3, 17, 16), *[(2, 3, 16, 16)] * 3, (128, 64)]),
    ],
)
def test_the_published_layers_are_the_default(name, kernels):
    weights = getattr(models, name)().weights
    assert [tuple(weight.shape) for weight in weights if weight.ndim > 1] == kernels


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("PowerDNN", {"depth": 0}, "depth must be at least 1"),
        ("WmmseDNN", {"head": "softmax"}, "choose leaky_relu, sigmoid"),
        ("Pipeline", {"scale": "db"}, "choose log, linear"),
    ],
)
def test_bad_arguments_are_refused(name, arguments, message):
    with pytest.raises(solvers.InputError, match=message):
        getattr(models, name)(**arguments)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *((f"power_dnn_n{count}", 0.998) for count in (32, 64, 128)),
        *((f"power_dnn_n{count}", 0.995) for count in (256, 512)),
        ("power_lstm_n32", 0.997),
        ("pipeline_u4_n32", 0.999),
        ("variable_user_cnn", 0.995),
        ("wmmse_dnn_k10", 0.982),
        ("wmmse_dnn_k20", 0.925),
        ("wmmse_dnn_k30", 0.87),
        ("multicell_cnn_b2_u4_n16", 0.945),
        ("multicell_cnn_b2_u4_n32", 0.945),
    ],
)
def test_the_card_meets_its_target_and_beats_the_baselines(name, target):
    trials = rrmzoo.presets.registry.get(name).card()["trials"]
    assert trials[0]["scores"]["network"]["relative"] >= target
    for scores in (trial["scores"] for trial in trials if not trial["left_out"]):
        for baseline in scores.keys() & {"equal_power", "random_power", "strongest_links"}:
            assert scores["network"]["relative"] > scores[baseline]["relative"]


def test_the_papers_own_training_learns_both_halves_of_the_pipeline():
    keras.utils.set_random_seed(0)
    problem = rrmzoo.generate("ofdma", samples=2500, users=2, subcarriers=4, trajectory=1)
    problem = problem.replace(max_power=2e-9)
    train, test = problem[:2000], problem[2000:]
    pipeline = models.Pipeline(2, 4, a_width=32, b_depth=1, b_width=32, scale="linear")
    pipeline.a.compile(keras.optimizers.Adam(1e-2), "binary_crossentropy")
    strongest = train.gain == train.gain.max(axis=1, keepdims=True)
    pipeline.a.fit(pipeline.a.inputs_for(train), strongest.astype(float), epochs=3, verbose=0)
    link = pipeline.assigned(train)
    pipeline.b.compile(keras.optimizers.Adam(1e-2), BudgetedSquaredError())
    labels = link.to_fractions(solvers.water_filling(link))
    pipeline.b.fit(pipeline.b.inputs_for(link), labels, epochs=3, verbose=0)
    allocators = (solvers.equal_power, pipeline.a.allocate, pipeline.allocate)
    equal, a_alone, both = (relative(test, f(test), solvers.solve(test)) for f in allocators)
    assert equal + 0.1 < a_alone < both - 0.02


def test_the_pipeline_is_b_on_what_a_assigns():
    pipeline = rrmzoo.load("pipeline_u4_n32")
    problem = rrmzoo.generate("ofdma", samples=20).replace(noise=[1e-9, 2e-9, 3e-9, 4e-9])
    link = pipeline.assigned(problem)
    np.testing.assert_allclose(
        link.sum_rate(pipeline.b.allocate(link)), problem.sum_rate(pipeline.allocate(problem)), 1e-5
    )
    assert pipeline.assigned(problem[0]).gain.shape == (32,)


def test_the_lstm_sees_the_ten_samples_before_padded_with_the_first():
    model = rrmzoo.load("power_lstm_n32")
    problem = rrmzoo.generate("single-link", samples=PIECE_VALUES // 32 + 20)
    rows = (np.arange(len(problem))[:, np.newaxis] + np.arange(-10, 1)).clip(0)
    x = model.inputs_for(problem)
    np.testing.assert_allclose(x, problem.form().snr[rows], rtol=1e-6)
    in_pieces = problem.to_fractions(model.allocate(problem[:]))
    np.testing.assert_allclose(in_pieces, model(x), atol=1e-5)


def test_the_lstm_still_allocates_after_fit():
    problem = rrmzoo.generate("single-link", samples=20, subcarriers=4)
    model = models.PowerLSTM(4, history=2, cells=4, depth=1, width=4)
    model.fit(model.inputs_for(problem), verbose=0)
    assert problem.feasible(model.allocate(problem)).all()


def test_one_cnn_serves_every_number_of_users():
    model = rrmzoo.load("variable_user_cnn")
    for users in range(1, 17):
        problem = rrmzoo.generate("ofdma", samples=50, users=users, trajectory=1, seed=users)
        assert relative(problem, model.allocate(problem), solvers.solve(problem)) > 0.995


def test_sorted_links_may_come_in_any_order():
    model, order = rrmzoo.load("wmmse_dnn_k10"), rng(0).permutation(10)
    problem = rrmzoo.generate("rayleigh", samples=50)
    shuffled = problem.replace(gain=problem.gain[:, order][:, :, order])
    np.testing.assert_allclose(
        model.allocate(shuffled), model.allocate(problem)[:, order], atol=1e-4
    )


def test_sorted_cells_may_come_in_any_order():
    model = rrmzoo.load("multicell_cnn_b2_u4_n16")
    problem = rrmzoo.generate("cellular", samples=50)
    problem = problem.replace(gain=problem.gain * rng(0).uniform(0.5, 2, problem.shape))
    users, band = rng(1).permutation(4), rng(2).permutation(16)
    gain = problem.gain[:, users, ::-1][..., band]
    shuffled = problem.replace(gain=gain, serving=1 - problem.serving[:, users])
    expected = model.allocate(problem)[:, users][..., band]
    np.testing.assert_allclose(model.allocate(shuffled), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "scenario", "sizes"),
    [
        ("PowerLSTM", "single-link", {"subcarriers": 6}),
        ("SubcarrierDNN", "ofdma", {"users": 3, "subcarriers": 6}),
        ("WmmseDNN", "rayleigh", {"links": 5}),
        ("MultiCellCNN", "cellular", {"stations": 3, "subcarriers": 6}),
    ],
)
def test_augmenting_keeps_labels_with_their_channels(name, scenario, sizes):
    model, problem = getattr(models, name)(**sizes), rrmzoo.generate(scenario, samples=8, **sizes)
    batch = training_data(model, problem, 8, solvers.random_power)
    changed = model.augment(rng(1), batch)
    assert not np.array_equal(changed["x"], batch["x"])
    rates = [model.form(each["x"]).sum_rate(each["labels"]) for each in (batch, changed)]
    np.testing.assert_allclose(*rates, rtol=1e-4)


def test_a_rayleigh_preset_adapts_to_ad_hoc_channels():
    model = rrmzoo.load("wmmse_dnn_k10")
    tuned = rrmzoo.finetune(model, rrmzoo.generate("ad-hoc", samples=3000), steps=600)
    test = rrmzoo.generate("ad-hoc", samples=1000, seed=1)
    before, after = (relative(test, m.allocate(test), solvers.wmmse(test)) for m in (model, tuned))
    assert after > max(0.9, before + 0.03)
