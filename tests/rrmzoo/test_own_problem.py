"""A problem, an objective and a model of a user's own, with no edit to the package."""

import keras
import numpy as np
import pytest
from keras import ops

import rrmzoo
import solvers
from rrmzoo.models.allocation_model import AllocationModel
from solvers.problems.checks import Field
from solvers.problems.form import Form


def profit(xp, rates, power):
    return xp.sum(rates - 2.0 * power, axis=-1)


class BeaconsForm(Form):
    OBJECTIVE = solvers.Objective(profit)

    @classmethod
    def from_fields(cls, xp, fields):
        snr = fields["gain"] * fields["max_power"] / fields["noise"]
        return cls(xp, snr, **cls.user_terms(xp, fields))

    def rates(self, fraction):
        return self.capacity(self.snr * fraction)


class Beacons(solvers.Problem):
    """Transmitters that do not hear each other, and pay for their power."""

    AXES, FORM = ("beacon",), BeaconsForm
    FIELDS = {"noise": Field("beacon", 1, positive=True), "max_power": Field("beacon", 1)}  # noqa: RUF012

    @property
    def power_shape(self):
        return self.shape


class Threshold(AllocationModel):
    PROBLEM = Beacons

    def __init__(self, **options):
        super().__init__(sizes=(None,), **options)
        self.level = keras.layers.Dense(1, "sigmoid")
        self.build()

    def propose(self, x, training=False):
        return self.level(ops.expand_dims(ops.log(self.form(x).snr), -1))[..., 0]


PROBLEM = Beacons(np.random.default_rng(0).uniform(1, 30, (400, 3)), noise=1, max_power=1)
OPTIMUM = PROBLEM.value(np.clip(1 / (2 * np.log(2)) - 1 / PROBLEM.gain, 0, 1)).mean()


def test_it_is_saved_and_solved_as_itself(tmp_path):
    PROBLEM.save(tmp_path / "beacons.npz")
    again = rrmzoo.read(tmp_path / "beacons.npz")
    assert type(again) is type(solvers.load(tmp_path / "beacons.npz")) is Beacons
    assert again[:5].value(solvers.solve(again[:5])) == pytest.approx(
        PROBLEM[:5].value(np.clip(1 / (2 * np.log(2)) - 1 / PROBLEM.gain[:5], 0, 1)), rel=1e-4
    )


def test_its_model_learns_loads_and_exports(tmp_path):
    tuned = rrmzoo.finetune(Threshold(), PROBLEM, steps=150, learning_rate=0.1, verbose=False)
    tuned.save(tmp_path / "tuned.keras")
    exported = rrmzoo.export(rrmzoo.load(tmp_path / "tuned.keras"), tmp_path / "tuned.onnx")
    for model in (tuned, rrmzoo.Exported(exported)):
        assert PROBLEM.value(model.allocate(PROBLEM)).mean() > 0.995 * OPTIMUM
