"""One preset of each class, in each format, judged on every sample."""

import functools

import numpy as np
import pytest

import rrmzoo
from rrmzoo.exporting import FORMATS, Exported
from rrmzoo.presets.registry import PRESETS

TRAINED = {name: preset for name, preset in PRESETS.items() if preset.trained}
ONE_A_CLASS = list({preset.model: name for name, preset in reversed(TRAINED.items())}.values())
loaded = functools.lru_cache(maxsize=1)(rrmzoo.load)


# LiteRT converts a SavedModel, so that format needs no case of its own for every class.
@pytest.mark.parametrize(("format", "signature"), [("onnx", "full"), ("litert", "serving_default")])
@pytest.mark.parametrize("name", ONE_A_CLASS)
def test_every_sample_scores_as_in_the_model(name, format, signature, tmp_path):
    model, problem = loaded(name), PRESETS[name].trials[0].draw(12, 6)
    if format == "onnx" and "rounds" in (config := model.get_config()):
        model = type(model)(**config | {"rounds": 1})  # the same operations, converted far sooner
    path = rrmzoo.export(model, tmp_path / f"model{FORMATS[format]}", signature=signature)
    exported = Exported(path)
    power, expected = exported.allocate(problem), model.allocate(problem)
    np.testing.assert_allclose(problem.value(power), problem.value(expected), rtol=2e-3)
    np.testing.assert_array_equal(problem.feasible(power), problem.feasible(expected))
    assert exported.card["preset"] == name
