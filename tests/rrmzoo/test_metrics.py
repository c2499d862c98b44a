"""The Keras metrics against the problems' own scores."""

import keras
import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.metrics import BudgetViolation, Outage, RelativeRate, shown
from rrmzoo.models import PowerDNN, PowerLSTM


def overspending(kind, **arguments):
    """An untrained model whose unprojected output is 1.5 times equal power."""
    model = kind(subcarriers=8, depth=1, width=4, **arguments)
    model.stack.last.set_weights([np.zeros((4, 8)), np.full(8, 0.5)])
    return model


def test_with_labels_and_beside_keras_metrics():
    problem = rrmzoo.generate("single-link", samples=50, subcarriers=8).replace(max_power=1e-7)
    best, equal = solvers.water_filling(problem), solvers.equal_power(problem)
    model = overspending(PowerLSTM, history=1, cells=2)
    model.compile(metrics=[RelativeRate(), BudgetViolation(), Outage(projected=False), "mae"])
    x, y = model.inputs_for(problem), problem.to_fractions(best)
    logs = model.evaluate(x, y, batch_size=16, verbose=0, return_dict=True)
    expected = problem.sum_rate(equal).sum() / problem.sum_rate(best).sum()
    assert logs["relative_rate"] == pytest.approx(expected, rel=1e-4)
    assert logs["budget_violation"] == pytest.approx(0.5)
    assert logs["outage"] == 1
    assert logs["mae"] == pytest.approx(np.abs(y - 1 / 8).mean(), rel=1e-3)


def test_without_labels_the_rate_is_relative_to_equal_power():
    problem = rrmzoo.generate("single-link", samples=50, subcarriers=8)
    model = overspending(PowerDNN)
    model.compile(keras.optimizers.SGD(0.0), metrics=[RelativeRate(), BudgetViolation(), Outage()])
    logs = model.fit(model.inputs_for(problem), verbose=0).history
    assert logs["relative_rate"] == pytest.approx([1.0], rel=1e-4)
    assert logs["budget_violation"] == pytest.approx([0.5])
    assert logs["outage"] == [0.0]


@pytest.mark.parametrize("name", ["single-link", "ofdma", "rayleigh", "cellular", "underlay"])
def test_on_another_network_the_packed_form_is_the_target(name):
    problem = rrmzoo.generate(name, samples=1000)
    power = solvers.random_power(problem)
    value = RelativeRate(problem.NAME)(problem.form().pack(), problem.to_fractions(power))
    expected = problem.sum_rate(power).sum() / problem.sum_rate(solvers.equal_power(problem)).sum()
    assert float(value) == pytest.approx(expected, rel=5e-3 if name == "ofdma" else 1e-4)


def test_outage_leaves_out_the_draws_whose_label_is_infeasible():
    problem = rrmzoo.generate("underlay", samples=300, side=30.0)
    power, labels = solvers.equal_power(problem), solvers.random_power(problem)
    failed, solvable = ~problem.feasible(power), problem.feasible(labels)
    packed, guess, target = (
        keras.ops.convert_to_tensor(array, "float32")
        for array in (problem.form().pack(), *map(problem.to_fractions, (power, labels)))
    )
    assert float(Outage("d2d")(packed, guess)) == pytest.approx(failed.mean())
    with shown(problem.FORM.unpack(keras.ops, packed), lambda: guess, target):
        assert float(Outage()(target, guess)) == pytest.approx(failed[solvable].mean())


def test_survives_serialising():
    copy = keras.metrics.deserialize(keras.metrics.serialize(Outage("d2d", projected=False)))
    assert (type(copy), copy.problem, copy.projected) == (Outage, "d2d", False)


def test_another_network_must_name_the_problem():
    with pytest.raises(solvers.InputError, match="needs problem="):
        RelativeRate()(np.ones((2, 3)), np.ones((2, 3)))
