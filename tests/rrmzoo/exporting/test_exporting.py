import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

import rrmzoo
import solvers
from rrmzoo.exporting import to_savedmodel
from rrmzoo.exporting.checking import ExportError, inputs_of
from rrmzoo.exporting.graph import fixed_limits
from rrmzoo.models import InterferenceNet

TENSORFLOW_ALONE = """
import sys
sys.modules["rrmzoo"] = sys.modules["solvers"] = None
import numpy as np, tensorflow as tf
model = tf.saved_model.load("model")
for links in (3, 17):
    inputs = {name: tf.constant(a) for name, a in np.load(f"in{links}.npz").items()}
    np.save(f"out{links}.npy", model.signatures["serving_default"](**inputs)["power"])
"""


@pytest.fixture(scope="module")
def model():
    return rrmzoo.load("interference_net")


@pytest.fixture(scope="module")
def tiny():
    return InterferenceNet(1, 8, 2)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    return rrmzoo.export(model, tmp_path_factory.mktemp("export") / "model").parent


def test_tensorflow_alone_gets_the_same_powers_at_two_sizes(model, folder):
    problems = {links: rrmzoo.generate("ad-hoc", samples=10, links=links) for links in (3, 17)}
    for links, problem in problems.items():
        np.savez(folder / f"in{links}.npz", **inputs_of(problem))
    subprocess.run([sys.executable, "-c", TENSORFLOW_ALONE], cwd=folder, check=True)
    for links, problem in problems.items():
        exported = np.load(folder / f"out{links}.npy")
        np.testing.assert_allclose(exported, model.allocate(problem), atol=1e-3)


def test_the_full_signature_takes_every_field_per_link(model, folder):
    rng = np.random.default_rng(0)
    problem = rrmzoo.generate("rayleigh", samples=6, links=4).replace(
        **{name: rng.uniform(0.1, 1, (6, 4)) for name in ("noise", "max_power", "weights")}
    )
    loaded = tf.saved_model.load(str(folder / "model"))
    inputs = {name: tf.constant(array, tf.float32) for name, array in problem.fields().items()}
    power = loaded.signatures["full"](**inputs)["power"]
    np.testing.assert_allclose(power, model.allocate(problem), atol=1e-3)


def test_like_fixes_the_other_limits(tmp_path, capsys):
    model = rrmzoo.load("power_dnn_n32")
    like = rrmzoo.generate("single-link", samples=8, ber=1e-2)
    run = to_savedmodel.reload(rrmzoo.export(model, tmp_path / "model", like=like))
    np.testing.assert_allclose(run(inputs_of(like)), model.allocate(like), atol=1e-10)
    assert "ber = 0.01" in capsys.readouterr().out


def test_replaces_its_own_export_but_no_folder_with_other_files(tiny, tmp_path):
    rrmzoo.export(tiny, tmp_path / "model")
    rrmzoo.export(tiny, tmp_path / "model")
    (tmp_path / "model" / "notes.txt").write_text("mine")
    for target in (tmp_path / "model", tmp_path, tmp_path / "model" / "notes.txt"):
        with pytest.raises(solvers.InputError, match="choose a new path"):
            rrmzoo.export(tiny, target)
    assert (tmp_path / "model" / "notes.txt").read_text() == "mine"
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_an_export_that_gives_other_powers_is_not_kept(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(to_savedmodel, "reload", lambda path: lambda inputs: inputs["gain"][..., 0])
    with pytest.raises(ExportError, match="differs from allocate"):
        rrmzoo.export(tiny, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_an_infinite_limit_is_fixed_as_a_scalar_so_that_channels_stay_free():
    like = rrmzoo.generate("underlay", samples=2).replace(interference_limit=np.inf)
    assert fixed_limits(rrmzoo.load("d2d_rate"), like)["interference_limit"] == np.inf
