import numpy as np
import pytest
import scipy.linalg
from keras import ops

import rrmzoo
import solvers
from rrmzoo.channels import hard
from rrmzoo.exporting import Exported
from rrmzoo.exporting.formats import FORMATS, backend
from rrmzoo.models.local_net.neighbours import listed_neighbours, traced_neighbours
from solvers.problems.sparse_interference import SparseForm

pytestmark = pytest.mark.filterwarnings("ignore::rrmzoo.channels.snr_range.OutOfRangeWarning")


@pytest.fixture(scope="module")
def model():
    return rrmzoo.load("local_net")


def uneven(samples, links, scenario="ad-hoc"):
    return hard.uneven(0, rrmzoo.generate(scenario, samples=samples, links=links))


def thinned(dense, keep):
    return solvers.SparseInterference.from_matrix(dense.gain, keep, **dense.keywords())


def assert_same(problem, first, second):
    np.testing.assert_allclose(problem.to_fractions(first), problem.to_fractions(second), atol=2e-3)


@pytest.mark.parametrize(
    ("scenario", "links", "least"), [("ad-hoc", 200, 0.985), ("umi", 100, 0.945)]
)
def test_two_exchanges_beat_a_hundred_of_wmmse(model, scenario, links, least):
    problem = rrmzoo.generate(scenario, samples=12, links=links)
    network, wmmse = rrmzoo.compare(problem, [model, "wmmse"], yardstick="solve")
    assert network["relative"] > max(least, wmmse["relative"])


def test_more_exchanges_help_and_lost_messages_cost_little(model):
    problem = rrmzoo.generate("ad-hoc", samples=10, links=100)
    x = ops.convert_to_tensor(model.inputs_for(problem))
    rates = [problem.value(np.asarray(power)).mean() for power in model.decisions(x, 4)]
    assert rates[0] < rates[1] < rates[2] < rates[4]
    *_, lossy = model.decisions(x, 2, lost=0.1)
    assert 0.975 * rates[2] < problem.value(np.asarray(lossy)).mean() < rates[2]
    assert problem.value(model.varied(exchanges=1).allocate(problem)).mean() == pytest.approx(
        rates[1]
    )


def test_it_follows_uneven_weights(model):
    problem = rrmzoo.generate("ad-hoc", samples=10, links=50)
    problem = problem.replace(weights=np.random.default_rng(0).lognormal(0, 1, (10, 50)))
    assert rrmzoo.compare(problem, [model], yardstick="solve")[0]["relative"] > 0.96


def test_links_that_cannot_hear_a_network_change_nothing_in_it(model):
    near, far = uneven(1, 9)[0], uneven(1, 30, "umi")[0]
    both = solvers.Interference(
        scipy.linalg.block_diag(far.gain, near.gain),
        noise=np.repeat([far.noise, near.noise], [30, 9]),
        max_power=np.concatenate([50 * far.max_power, near.max_power]),
        weights=np.concatenate([1e3 * far.weights, near.weights]),
    )
    assert_same(near, model.allocate(both)[30:], model.allocate(near))


def test_renumbering_the_links_renumbers_their_powers(model):
    problem = rrmzoo.generate("ad-hoc", samples=4, links=40)
    backwards = problem.replace(gain=problem.gain[:, ::-1, ::-1])
    assert_same(problem, model.allocate(backwards)[:, ::-1], model.allocate(problem))


@pytest.mark.parametrize(("samples", "links"), [(2, 1), (3, 5), (111, 37)])
def test_a_sparse_problem_with_every_gain_gets_the_dense_powers(model, samples, links):
    dense = uneven(samples, links)
    assert_same(dense, model.allocate(thinned(dense, links)), model.allocate(dense))


def test_a_link_without_weight_is_silent_and_one_without_neighbours_sends(model):
    problem = solvers.SparseInterference(
        [[100.0], [100.0]], [[0], [1]], noise=1, max_power=2, weights=[0, 3]
    )
    np.testing.assert_allclose(model.allocate(problem), [0, 2], atol=0.02)


def test_an_export_chooses_the_same_neighbours_from_lists():
    dense = uneven(2, 30)
    form = thinned(dense.replace(gain=dense.gain * np.tri(30)), 5).form()
    traced = SparseForm.unpack(ops, ops.convert_to_tensor(form.pack(), "float32"))
    expected = listed_neighbours(form, 6)
    present = expected.heard + expected.caused > 0
    for found, wanted in zip(traced_neighbours(traced, 6), expected, strict=True):
        np.testing.assert_array_equal(np.asarray(found)[present], wanted[present])


def test_it_is_tuned_and_exported_on_sparse_problems(model, tmp_path):
    problem = rrmzoo.generate("ad-hoc", samples=10, links=30, keep=6)
    small = model.varied(exchanges=0)
    tuned = rrmzoo.finetune(small, problem, steps=2, verbose=False)
    exported = Exported(rrmzoo.export(tuned, tmp_path / "lists.onnx", like=problem))
    assert_same(problem, exported.allocate(problem), tuned.allocate(problem))


class Radio:
    """One link, with its own copy of the exported step and only its own gains."""

    def __init__(self, path, format, snr, weight, heard, caused):
        self.step = backend(format).load(path)[1]
        self.neighbours = np.argsort(-np.maximum(heard, caused))[:16]
        listed = {"heard": heard[self.neighbours], "caused": caused[self.neighbours]}
        self.known = {"snr": snr, "weight": weight, "lot": 0.0} | listed
        self.out = {"probe": 1.0, "next_state": np.zeros(25)}

    def run(self, number, disturbance, inbox):
        given = self.known | {"disturbance": disturbance, "inbox": inbox}
        given = {name: np.asarray(value, np.float32) for name, value in given.items()}
        state = np.asarray(self.out["next_state"], np.float32)
        self.out = self.step(given | {"step": np.array(number, np.int32), "state": state})


@pytest.mark.parametrize("format", ["onnx", "litert"])
def test_a_copy_for_each_link_and_messages_alone_give_the_same_powers(model, format, tmp_path):
    path = rrmzoo.export(model, tmp_path / f"step{FORMATS[format]}", signature="link")
    problem = uneven(1, 20)[0]
    snr = problem.gain * problem.max_power / problem.noise
    cross = snr * (1 - np.eye(20))
    radios = [
        Radio(path, format, snr[k, k], problem.weights[k], cross[k], cross[:, k]) for k in range(20)
    ]
    for number in range(model.exchanges + 1):
        measured = 1 + cross @ [radio.out["probe"] for radio in radios]
        sent = np.zeros((20, 13))
        if number:
            sent = np.column_stack([[radio.out["message"] for radio in radios], measured])
        for radio, disturbance in zip(radios, measured, strict=True):
            radio.run(number, disturbance, sent[radio.neighbours])
    power = problem.max_power * [radio.out["power"] for radio in radios]
    assert_same(problem, power, model.allocate(problem))


def test_other_models_have_no_step_for_one_link(tmp_path):
    with pytest.raises(solvers.InputError, match="only a LocalNet"):
        rrmzoo.export(rrmzoo.load("power_dnn_n32"), tmp_path / "step.onnx", signature="link")
