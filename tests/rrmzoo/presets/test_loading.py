import json
import zipfile

import keras
import numpy as np
import pytest

import rrmzoo
from rrmzoo.models import InterferenceNet
from solvers import InputError


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "tiny.keras"
    InterferenceNet(1, 8, 2).save(path)
    return path


def with_config(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "config.json":
                content = json.dumps(change(json.loads(content)))
            new.writestr(name, content)
    return target


def test_positional_sizes_survive(saved):
    assert rrmzoo.load(saved).get_config()["width"] == 8


def test_a_model_saved_after_fit_loads_without_its_optimiser(saved, tmp_path):
    model, problem = rrmzoo.load(saved), rrmzoo.generate("rayleigh", samples=8, links=3)
    model.fit(model.inputs_for(problem), verbose=0)
    model.save(tmp_path / "Fitted.KERAS")
    np.testing.assert_array_equal(
        rrmzoo.load(tmp_path / "Fitted.KERAS").allocate(problem), model.allocate(problem)
    )


def test_keras_loads_it_too(saved):
    assert isinstance(keras.saving.load_model(saved), InterferenceNet)


def test_a_lambda_layer_is_refused(tmp_path):
    foreign = keras.Sequential([keras.Input((2,)), keras.layers.Lambda(lambda x: x + 1)])
    foreign.save(tmp_path / "foreign.keras")
    with pytest.raises(InputError, match="not an rrmzoo model"):
        rrmzoo.load(tmp_path / "foreign.keras")


def test_an_object_hidden_among_the_arguments_is_refused(saved, tmp_path):
    def hide(config):
        config["config"]["activity_regularizer"] = {"module": "this", "class_name": "function"}
        return config

    with pytest.raises(InputError, match="not an rrmzoo model"):
        rrmzoo.load(with_config(saved, tmp_path / "hidden.keras", hide))


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_file_is_called_damaged(saved, tmp_path, kept):
    content = saved.read_bytes()
    (tmp_path / "cut.keras").write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match="damaged"):
        rrmzoo.load(tmp_path / "cut.keras")


def test_an_unknown_preset_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean interference_net"):
        rrmzoo.load("interference-net")
