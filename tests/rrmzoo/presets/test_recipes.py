import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest

import rrmzoo
from rrmzoo.channels.snr_range import OutOfRangeWarning
from rrmzoo.evaluation.cards import card_table, make_card
from rrmzoo.presets import registry
from rrmzoo.presets.preset import WEIGHTS_FILE
from rrmzoo.presets.recipes import train
from solvers import InputError

ON_JAX = """
import keras, rrmzoo
from rrmzoo.models import InterferenceNet, WmmseDNN

keras.utils.set_random_seed(0)
problem = rrmzoo.generate("rayleigh", samples=200, links=3, snr_db=20)
model = WmmseDNN(3, (32,), head="sigmoid")  # half power everywhere, far from the optimum
tuned = rrmzoo.finetune(model, problem, steps=100, learning_rate=0.01)
before, after = (problem.sum_rate(m.allocate(problem)).mean() for m in (model, tuned))
assert after > 1.3 * before, (before, after)

model = InterferenceNet(1, 8, 2)
model.fit(model.inputs_for(problem), verbose=0)
assert model.rounds[0].steer.kernel.numpy().any()  # it starts at zero
"""


def test_a_recipe_trains_its_class_at_a_new_size(tmp_path):
    preset = registry.get("power_dnn_n32", subcarriers=6)
    preset = dataclasses.replace(preset, trials=preset.trials[:1])
    model = train(preset, tmp_path, scale=300 / sum(phase.steps for phase in preset.phases))
    card = make_card(preset, model)
    scores = card["trials"][0]["scores"]
    assert model.sizes == (6,)
    assert scores["network"]["relative"] > scores["random_power"]["relative"]
    assert f"{100 * scores['network']['relative']:.2f}" in card_table(card)
    restored = preset.build()
    restored.load_weights(tmp_path / WEIGHTS_FILE)
    np.testing.assert_array_equal(restored.get_weights()[-1], model.get_weights()[-1])


def test_an_unknown_size_is_refused():
    with pytest.raises(InputError, match="no setting links"):
        registry.get("power_dnn_n32", links=3)


def test_channels_outside_the_training_range_are_pointed_to_finetune():
    problem = rrmzoo.generate("rayleigh", samples=50, snr_db=-40)
    with pytest.warns(OutOfRangeWarning, match="finetune"):
        rrmzoo.load("interference_net").allocate(problem)


def test_models_train_under_jax():
    environment = os.environ | {"KERAS_BACKEND": "jax"}
    subprocess.run([sys.executable, "-c", ON_JAX], env=environment, check=True)
