import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import ops

import rrmzoo
import solvers
from rrmzoo.channels.site import remember_site
from rrmzoo.cli.main import main
from rrmzoo.exporting import Exported, exported
from rrmzoo.exporting.checking import check_export
from rrmzoo.exporting.formats import CARD_PATH, ExportError
from rrmzoo.models.allocation_model import AllocationModel

WITHOUT_RRMZOO = """
import sys
sys.modules["rrmzoo"] = sys.modules["solvers"] = None
import numpy as np, tensorflow as tf
model = tf.saved_model.load("model")
for links in (3, 17):
    gain = np.load(f"in{links}.npy").astype("float32")
    power = model.signatures["serving_default"](gain=gain, noise=1e-13, max_power=0.2)["power"]
    np.save(f"out{links}.npy", power)
"""
WITHOUT_TENSORFLOW = """
import sys, rrmzoo
from rrmzoo.exporting import Exported
for name in "m.onnx", "m.tflite":
    assert Exported(name).allocate(rrmzoo.generate("rayleigh", samples=3)).shape == (3, 10)
assert "tensorflow" not in sys.modules and "keras" not in sys.modules
"""


class Reader(AllocationModel):
    """Answers with a function of its whole input, so that any dropped keyword shows."""

    PROBLEM = solvers.Interference

    def __init__(self, **options):
        super().__init__(sizes=(None,) * len(self.PROBLEM.AXES), **options)
        self.scale = self.add_weight(shape=(), initializer="ones")
        self.build()

    def propose(self, x, training=False):
        read = ops.sum(ops.log1p(ops.abs(x)), axis=2)
        return ops.sigmoid(self.scale * ops.sin(read))


class PairReader(Reader):
    PROBLEM = solvers.D2D


class ListReader(Reader):
    PROBLEM = solvers.SparseInterference

    def propose(self, x, training=False):
        return super().propose(x)[:, :, 0]


def links(samples=6, count=4, **keywords):
    gain = np.random.default_rng(0).exponential(1e-11, (samples, count, count))
    return solvers.Interference(gain, **{"noise": 1e-13, "max_power": 0.2} | keywords)


def varying(low, high, shape=(6, 4)):
    return np.random.default_rng(1).uniform(low, high, shape)


def assert_same(path, model, problem):
    got, expected = Exported(path).allocate(problem), model.allocate(problem)
    np.testing.assert_allclose(got, expected, rtol=1e-3, atol=1e-5 * expected.max())


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_tensorflow_alone_runs_both_signatures_at_any_size():
    model = rrmzoo.load("interference_net")
    rrmzoo.export(model, "model")
    problems = {count: links(10, count) for count in (3, 17)}
    for count, problem in problems.items():
        np.save(f"in{count}.npy", problem.gain)
    subprocess.run([sys.executable, "-c", WITHOUT_RRMZOO], check=True)
    for count, problem in problems.items():
        np.testing.assert_allclose(np.load(f"out{count}.npy"), model.allocate(problem), atol=1e-3)
    problem = links(noise=varying(1e-13, 2e-13), max_power=varying(1, 2), weights=varying(0, 1))
    inputs = {name: tf.constant(array, tf.float32) for name, array in problem.fields().items()}
    power = tf.saved_model.load("model").signatures["full"](**inputs)["power"]
    np.testing.assert_allclose(power, model.allocate(problem), atol=1e-3)


def test_onnx_and_litert_run_without_tensorflow_and_without_a_log_line():
    for name in "m.onnx", "m.tflite":
        rrmzoo.export(Reader(), name)
    done = subprocess.run([sys.executable, "-c", WITHOUT_TENSORFLOW], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("path", ["m", "m.onnx", "m.tflite"])
def test_the_full_signature_takes_every_keyword(path):
    model = Reader()
    rrmzoo.export(model, path, signature="full")
    everything = {
        "max_power": varying(0.1, 0.2),
        "weights": varying(0, 2),
        "circuit_power": 0.1,
        "min_rate": varying(0, 0.1),
        "max_rate": 3,
        "total_power": varying(0.1, 0.3, 6),
        "groups": [0, 1, 1, 0],
        "self_gain": 1e-13,
    }
    for keywords in {}, everything, everything | {"on_off": True}:
        assert_same(path, model, links(**keywords))
    with pytest.raises(solvers.InputError, match="objective 'rate', not 'max-min'"):
        Exported(path).allocate(links(objective="max-min"))


def test_constants_are_fixed_and_what_varies_is_an_input():
    model = Reader()
    site = links(
        objective="max-min", weights=varying(1, 2), min_rate=[0, 0.1, 0, 0], total_power=0.3
    )
    remember_site(model, site)
    model.save("m.keras")
    path = rrmzoo.export(rrmzoo.load("m.keras"), "m.tflite")
    assert list(Exported(path).signature.specs) == ["gain", "noise", "max_power", "weights"]
    assert_same(path, model, site)
    assert_same(path, model, site.replace(weights=None)[0])
    assert_same(path, model, site.replace(noise=1e-10, max_power=200, total_power=300))
    for changes, cause in [
        ({"total_power": 0.4}, "total_power fixed at 0.3, but here it is 0.4"),
        ({"min_rate": None}, "min_rate fixed"),
        ({"max_rate": 2}, "does not take max_rate"),
        ({"noise": varying(1e-13, 2e-13)}, "one noise"),
    ]:
        with pytest.raises(solvers.InputError, match=cause):
            Exported(path).check(site.replace(**changes))
    with pytest.raises(solvers.InputError, match="takes rx=4"):
        Exported(path).check(links(count=5, objective="max-min"))


@pytest.mark.parametrize("unit", [1, 1000], ids=["W", "mW"])
def test_fixed_powers_follow_the_unit_of_the_call(unit):
    site = rrmzoo.generate("underlay", samples=8, objective="power", interference_limit_dbm=-80)
    model = PairReader()
    served = tf.saved_model.load(rrmzoo.export(model, "m", like=site)).signatures["serving_default"]
    limits = {name: np.float32(getattr(site, name) * unit) for name in ("noise", "max_power")}
    power = served(gain=np.float32(site.gain), **limits)["power"].numpy() / unit
    np.testing.assert_allclose(power, model.allocate(site), rtol=1e-3)


def test_a_limit_beside_a_budget_that_varies_is_an_input():
    site = links(max_power=varying(0.1, 0.2), total_power=0.3)
    assert_same(rrmzoo.export(model := Reader(), "m.tflite", like=site), model, site)


def test_neighbours_and_far_gains_come_with_the_gains():
    model, dense = ListReader(), links(count=9)
    site, other = (
        solvers.SparseInterference.from_matrix(gain, keep, noise=1e-13, max_power=0.2)
        for gain, keep in ((dense.gain[:1], 3), (dense.gain[:, :7, :7], 4))
    )
    assert_same(rrmzoo.export(model, "m.onnx", like=site), model, other)


@pytest.mark.parametrize("shares", [[0.9, 0.1, 1.0], [[0.9, 0.1, 1.0], [0.5, 0.5, 0.8]]])
def test_time_shares_are_kept_beside_their_stations(shares):
    class CellReader(Reader):
        PROBLEM = solvers.MultiCell

        def propose(self, x, training=False):
            read = super().propose(x)
            return read[:, :, :-1] * read[:, :, -1:]

    gain = np.random.default_rng(0).exponential(size=(2, 3, 7, 2))
    site = solvers.MultiCell(gain, noise=1, max_power=1, serving=[6, 6, 0], shares=shares)
    remember_site(model := CellReader(), site)
    assert_same(rrmzoo.export(model, "m.tflite"), model, site)


def test_flags_apply_without_like_or_are_refused(capsys):
    (model := PairReader()).save("m.keras")
    flags = "--objective power --min-rate 1 --interference-limit -80dBm --noise -103dBm"
    flags += " --max-power 23dBm --cellular-power 23dBm --circuit-power 23dBm"
    assert main(f"export m.keras -o m.tflite {flags}".split()) == 0
    site = rrmzoo.generate(
        "underlay", samples=8, objective="power", min_rate=1, interference_limit_dbm=-80
    )
    assert_same("m.tflite", model, site)
    for flags, cause in ("--objective rate", "serves the objective"), ("--ber 0.01", "not apply"):
        assert main(f"export d2d_power -o other {flags}".split()) == 2
        assert cause in capsys.readouterr().err
    with pytest.raises(solvers.InputError, match="relative to max_power"):
        rrmzoo.export(Reader(), "other", total_power=1)


def test_a_wrapped_network_with_an_objective_of_which_only_the_name_is_left():
    def satisfaction(xp, rates, power):
        return xp.sum(xp.tanh(rates / 2) - power, axis=-1)

    site = links(12, objective=solvers.Objective(satisfaction))
    layers = [keras.Input((4, 4)), keras.layers.Flatten(), keras.layers.Dense(4, "sigmoid")]
    tuned = rrmzoo.finetune(rrmzoo.wrap(keras.Sequential(layers), site), site, steps=1)
    tuned.save("m.keras")
    assert_same(rrmzoo.export(rrmzoo.load("m.keras"), "m.onnx"), tuned, site)
    with pytest.raises(solvers.InputError, match="satisfaction"):
        Exported("m.onnx").check(links())


def test_a_model_that_the_first_release_tuned():
    stored = Path(__file__).parents[2] / "stored"
    model, problem = rrmzoo.load(stored / "model_v1.keras"), solvers.load(stored / "problem_v1.npz")
    assert_same(rrmzoo.export(model, "m.tflite", signature="full"), model, problem)


def test_keras_precision_changes_nothing():
    model = Reader()
    keras.config.set_dtype_policy("mixed_float16")
    keras.config.set_floatx("float16")
    try:
        rrmzoo.export(model, "m.tflite", signature="full")
    finally:
        keras.config.set_dtype_policy("float32")
        keras.config.set_floatx("float32")
    assert_same("m.tflite", model, links())


def test_pieces_keep_their_history_from_any_thread_and_after_pickling(monkeypatch):
    model = rrmzoo.models.PowerLSTM(4, history=3, cells=4, depth=1, width=4, head="softmax")
    problem = rrmzoo.generate("single-link", samples=30, subcarriers=4)
    file = pickle.loads(pickle.dumps(Exported(rrmzoo.export(model, "m.tflite", like=problem))))
    monkeypatch.setattr(exported, "_PIECE_VALUES", 100)
    with ThreadPoolExecutor(3) as pool:
        for power in pool.map(file.allocate, [problem] * 3):
            np.testing.assert_allclose(power, model.allocate(problem), rtol=1e-3)


@pytest.mark.parametrize(("factor", "cause"), [(0.9, "objective"), (9.0, "budget")])
def test_one_wrong_sample_fails_the_check(factor, cause):
    problem = links(32, noise=1e-11)

    def wrong(problem):
        return solvers.equal_power(problem) * np.where(np.arange(32) == 7, factor, 1)[:, None]

    with pytest.raises(ExportError, match=f"{cause} on sample 7"):
        check_export(wrong, solvers.equal_power, problem)


def test_a_tie_that_rounding_tips_passes_the_check():
    problem = solvers.Interference([np.eye(2)], noise=1, max_power=1, weights=[1, 2])

    def stronger(problem):
        return np.eye(2)[np.diagonal(problem.gain, axis1=1, axis2=2).argmax(axis=1)]

    check_export(lambda _: np.array([[0.0, 1.0]]), stronger, problem)
    with pytest.raises(ExportError):
        check_export(lambda _: np.array([[1.0, 1.0]]), stronger, problem)


@pytest.mark.parametrize("path", ["m.onnx", "m.tflite"])
def test_an_operation_that_a_format_lacks_is_named_and_nothing_is_written(path, tmp_path):
    class Unportable(Reader):
        def propose(self, x, training=False):
            return super().propose(x) * tf.math.zeta(2.0 + x[:, :, 0], 2.0)

    with pytest.raises(ExportError, match=r"Zeta.*nothing was written"):
        rrmzoo.export(Unportable(), path)
    assert not list(tmp_path.iterdir())


def test_replaces_its_own_export_but_no_folder_with_other_files(tmp_path):
    model = Reader()
    rrmzoo.export(model, "model")
    rrmzoo.export(model, "model")
    (tmp_path / "model" / "notes.txt").write_text("mine")
    for target in ("model", ".", "model/notes.txt"):
        with pytest.raises(solvers.InputError, match="choose a new path"):
            rrmzoo.export(model, target)
    assert (tmp_path / "model" / "notes.txt").read_text() == "mine"
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_files_that_cannot_serve_are_refused_with_the_cause(tmp_path):
    card = rrmzoo.export(Reader(), "old") / CARD_PATH
    card.write_text(json.dumps({"model": "reader", "fixed": {}}))
    (tmp_path / "cut.onnx").write_bytes(b"\x08\x08\x12")
    module = tf.Module()
    module.act = tf.function(lambda: tf.io.read_file("notes.txt"), input_signature=[])
    tf.saved_model.save(module, "acting")
    (tmp_path / "acting" / CARD_PATH).parent.mkdir()
    (tmp_path / "acting" / CARD_PATH).write_text("{}")
    for name, cause in (
        ("old", "export its model again"),
        ("cut.onnx", "no readable"),
        ("acting", "ReadFile"),
    ):
        with pytest.raises(solvers.InputError, match=cause):
            Exported(name)
