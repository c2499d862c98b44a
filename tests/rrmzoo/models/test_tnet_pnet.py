"""What is particular to `TnetPnet`."""

import keras
import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.losses import D2DEfficiencyLoss, D2DPowerLoss, D2DRateLoss
from rrmzoo.models import TnetPnet


def test_the_default_is_two_networks_of_four_layers_of_100():
    model = TnetPnet()
    assert [layer.units for layer in model.tnet.layers] == [100, 100, 100, 100, 2]
    assert [layer.units for layer in model.pnet.layers] == [100, 100, 100, 100, 4]


def test_the_raw_output_keeps_each_budget_by_construction():
    model = TnetPnet(pairs=3, channels=4, layers=1, width=8)
    problem = rrmzoo.generate("underlay", samples=50, pairs=3, channels=4)
    raw = np.asarray(model.raw(model.inputs_for(problem)))
    assert raw.shape == problem.power_shape
    assert raw.min() >= 0
    assert raw.sum(axis=-1).max() <= 1


def test_an_ordered_network_ignores_the_order_of_pairs_and_channels():
    model = TnetPnet(pairs=3, channels=3, layers=1, width=8, ordered=True)
    problem = rrmzoo.generate("underlay", samples=50, pairs=3, channels=3)
    links, pairs, channels = [0, 2, 3, 1], [1, 2, 0], [2, 0, 1]
    shuffled = problem.replace(gain=problem.gain[:, links][:, :, links][..., channels])
    first, second = (np.asarray(model.raw(model.inputs_for(p))) for p in (problem, shuffled))
    np.testing.assert_allclose(second, first[:, pairs][..., channels], atol=1e-5)


def test_another_objective_is_refused_with_the_presets_that_fit():
    problem = rrmzoo.generate("underlay", samples=2, objective="power")
    with pytest.raises(solvers.InputError, match="'rate', not 'power'") as refusal:
        rrmzoo.load("d2d_rate").allocate(problem)
    named = str(refusal.value).partition("fit: ")[2].rstrip(".").split(", ")
    assert sorted(named) == ["d2d_net", "d2d_power"]


@pytest.mark.parametrize(
    ("objective", "loss"),
    [("rate", D2DRateLoss), ("efficiency", D2DEfficiencyLoss), ("power", D2DPowerLoss)],
)
def test_the_papers_losses_train_it(objective, loss):
    keras.utils.set_random_seed(0)
    model = TnetPnet(layers=1, width=32)
    seen, unseen = (
        model.inputs_for(rrmzoo.generate("underlay", samples=2048, seed=seed, objective=objective))
        for seed in (0, 1)
    )
    before = float(loss()(unseen, model.raw(unseen)))
    model.compile(keras.optimizers.Adam(1e-2), loss=loss())
    model.fit(seen, batch_size=64, epochs=5, verbose=0)
    assert float(loss()(unseen, model.raw(unseen))) < before - 0.1 * abs(before)


@pytest.mark.parametrize("labelled", [False, True], ids=["objective", "labels"])
def test_its_own_losses_cut_power_and_outage(labelled):
    keras.utils.set_random_seed(0)
    model = TnetPnet(layers=2, width=32, ordered=True)
    seen, unseen = (
        rrmzoo.generate("underlay", samples=2048, seed=seed, objective="power") for seed in (0, 1)
    )
    labels = seen.to_fractions(solvers.solve(seen)) if labelled else None
    before = model.allocate(unseen)
    model.compile(keras.optimizers.Adam(5e-3, global_clipnorm=1.0))
    model.fit(model.inputs_for(seen), labels, batch_size=64, epochs=10, verbose=0)
    after = model.allocate(unseen)
    assert unseen.feasible(after).mean() > unseen.feasible(before).mean() + 0.02
    assert np.median(unseen.value(after) / unseen.value(before)) < 0.9
