"""Users' own networks, objectives and subclasses."""

import json
import subprocess
import sys
import zipfile

import keras
import numpy as np
import pytest
from keras import ops

import rrmzoo
import solvers
from rrmzoo.losses import ObjectiveLoss
from rrmzoo.models.allocation_model import AllocationModel
from solvers.problems.interference import InterferenceForm

LINKS = rrmzoo.generate("rayleigh", samples=400, links=3, snr_db=10)


def miss(xp, rates, power):
    """Least where every link sends 1.25 W, and negative there."""
    return xp.sum(xp.square(power - 1.25), axis=-1) - 5.0


OWN = LINKS.replace(max_power=2.0, objective=solvers.Objective(miss, minimised=True))


def plain_network(shape=(3, 3), outputs=3, extra=()):
    layers = [keras.layers.Flatten(), *extra, keras.layers.Dense(outputs, "sigmoid")]
    return keras.Sequential([keras.Input(shape), *layers])


class OneLevel(AllocationModel):
    PROBLEM = solvers.D2D

    def __init__(self, start=0.0, **options):
        super().__init__(sizes=(None, None, None), **options)
        self.logit = self.add_weight(shape=(), initializer=keras.initializers.Constant(start))
        self.build()

    def propose(self, x, training=False):
        return 0.5 * ops.sigmoid(self.logit) * ops.ones_like(self.form(x).direct)


def test_a_wrapped_network_sees_log_snrs_and_gives_fractions():
    network = plain_network()
    power = rrmzoo.wrap(network, like=OWN).allocate(OWN)
    np.testing.assert_allclose(power, 2 * network(np.log1p(20 * LINKS.gain)), atol=1e-5)


def test_a_wrapped_network_takes_d2d_gains_as_they_are_shaped():
    pairs = rrmzoo.generate("underlay", samples=9, min_rate=0)
    assert pairs.feasible(rrmzoo.wrap(plain_network((3, 3, 2), 4), pairs).allocate(pairs)).all()


def test_it_learns_an_own_objective_and_then_serves_only_that(tmp_path):
    model = rrmzoo.wrap(plain_network(), like=OWN)
    before = model.allocate(OWN)
    rrmzoo.finetune(model, OWN, steps=200, learning_rate=0.03).save(tmp_path / "tuned.keras")
    tuned = rrmzoo.load(tmp_path / "tuned.keras")
    assert np.abs(tuned.allocate(OWN) - 1.25).mean() < 0.08 < np.abs(before - 1.25).mean()
    np.testing.assert_array_equal(model.allocate(OWN), before)
    with pytest.raises(solvers.InputError, match=r"minimise miss.*finetune"):
        tuned.allocate(LINKS)
    with pytest.raises(solvers.InputError, match="ObjectiveLoss"):
        model.fit(model.inputs_for(OWN), verbose=0)


@pytest.mark.parametrize("problem", [OWN, LINKS.replace(objective="max-min")], ids=str)
def test_a_plain_network_gets_a_loss_for_any_objective(problem):
    network, x = plain_network(), np.log1p(problem.form().snr)

    def merit():
        return problem.objective.sense * problem.value(problem.to_watts(network(x).numpy())).mean()

    before = merit()
    network.compile(keras.optimizers.Adam(0.03), ObjectiveLoss(problem))
    network.fit(x, problem.form().pack(), epochs=8, verbose=0)
    assert merit() > before + 0.1 * abs(before)


def test_the_loss_is_the_objective_and_a_cost_for_each_missed_rate():
    problem, fraction = LINKS[:1].replace(objective="power"), np.full((1, 3), 0.5)
    rates = problem.rates(fraction)
    for min_rate, penalty in ((0.5 * rates, 0), (rates * [np.e, 0, 1], 5)):
        posed = problem.replace(min_rate=min_rate)
        loss = ObjectiveLoss(posed)(posed.form().pack(), fraction)
        assert float(loss) == pytest.approx(np.log(1.5) + penalty, abs=1e-3)


def test_code_in_a_wrapped_network_is_neither_saved_nor_loaded(tmp_path):
    model = rrmzoo.wrap(plain_network(extra=[keras.layers.Lambda(lambda x: 2 * x)]), LINKS)
    np.testing.assert_array_equal(model.clone().allocate(LINKS), model.allocate(LINKS))
    with pytest.raises(solvers.InputError, match="never holds code"):
        model.save(tmp_path / "code.keras")
    config = keras.saving.serialize_keras_object(model)
    with zipfile.ZipFile(tmp_path / "code.keras", "w") as archive:
        archive.writestr("config.json", json.dumps(config))
    with pytest.raises(solvers.InputError, match="never holds code"):
        rrmzoo.load(tmp_path / "code.keras")


@pytest.mark.parametrize(
    "shape, outputs, message", [((9,), 2, "gives shape"), ((4, 4), 3, "must take")]
)
def test_a_network_of_another_shape_is_refused(shape, outputs, message):
    with pytest.raises(solvers.InputError, match=message):
        rrmzoo.wrap(plain_network((3, 3) if outputs == 2 else shape, outputs), LINKS)


def test_an_own_class_loads_again_and_follows_the_sense_of_its_objective(tmp_path):
    pairs = rrmzoo.generate("underlay", samples=64, min_rate=0, interference_limit_dbm=np.inf)
    OneLevel(start=0.5).save(tmp_path / "mine.keras")
    for objective, direction in (("power", -1), ("rate", 1)):
        model = rrmzoo.load(tmp_path / "mine.keras")
        model.compile(keras.optimizers.Adam(0.1))
        model.fit(model.inputs_for(pairs.replace(objective=objective)), verbose=0)
        assert direction * (float(model.logit.numpy()) - 0.5) > 0.05


def test_a_subclass_is_never_taken_for_its_parent(tmp_path):
    class Halved(InterferenceForm):
        def rates(self, fraction):
            return 0.5 * super().rates(fraction)

    class Renamed(solvers.Interference):
        pass

    class OtherPhysics(solvers.Interference):
        FORM = Halved

    class OtherScore(solvers.Interference):
        def value(self, power):
            return -super().value(power)

    renamed, *changed = (
        kind(LINKS.gain, noise=0.1, max_power=1) for kind in (Renamed, OtherPhysics, OtherScore)
    )
    np.testing.assert_allclose(solvers.wmmse(renamed), solvers.wmmse(LINKS))
    for problem in (renamed, *changed):
        problem.save(tmp_path / "p.npz")
        assert type(solvers.load(tmp_path / "p.npz")) is type(problem)
    for problem, solver in zip(changed, (solvers.wmmse, solvers.solve), strict=True):
        with pytest.raises(solvers.InputError, match="would ignore"):
            solver(problem)


SURROUNDINGS = """
import multiprocessing, sys, keras, numpy as np, rrmzoo, rrmzoo.models
keras.saving.load_model(sys.argv[1])
cases = {"power_dnn_n32": "single-link", "variable_user_cnn": "ofdma", "interference_net": "ad-hoc"}
problems = {name: rrmzoo.generate(scenario, samples=20) for name, scenario in cases.items()}
expected = {name: rrmzoo.load(name).allocate(problem) for name, problem in problems.items()}
keras.mixed_precision.set_global_policy("mixed_float16")
keras.config.set_floatx("float64")
keras.config.set_image_data_format("channels_first")
for name, problem in problems.items():
    np.testing.assert_array_equal((model := rrmzoo.load(name)).allocate(problem), expected[name])
assert keras.config.dtype_policy().name == "mixed_float16"
def work(_):
    return model.allocate(problem)
with multiprocessing.get_context("fork").Pool(1) as pool:
    np.testing.assert_raises_regex(RuntimeError, "spawn", pool.map_async(work, [0]).get, 30)
"""


def test_keras_loader_global_settings_and_a_forked_worker(tmp_path):
    rrmzoo.load("wmmse_dnn_k10").save(tmp_path / "saved.keras")
    command = [sys.executable, "-c", SURROUNDINGS, tmp_path / "saved.keras"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
