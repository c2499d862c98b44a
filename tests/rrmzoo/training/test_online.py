import gc
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest

import rrmzoo
import solvers
from rrmzoo.models import PowerDNN, PowerLSTM
from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.parts import dense
from rrmzoo.training.online.standby import Standby

FEED = rrmzoo.generate("single-link", samples=1200, subcarriers=4, trajectory=1).replace(
    max_power=1e-7
)
QUICK = {"steps": 40, "learning_rate": 1e-2}


def small_model():
    keras.utils.set_random_seed(0)
    return PowerDNN(4, depth=1, width=16, head="softmax")


class AnySize(AllocationModel):
    """Shares the budget by a learned power of the SNR, and counts how often it is traced."""

    PROBLEM = solvers.SingleLink
    traces = 0

    def __init__(self, **kwargs):
        super().__init__(sizes=(None,), **kwargs)
        self.slope = self.add_weight((), "zeros")
        self.build()

    def propose(self, x, training=False):
        AnySize.traces += 1
        return keras.ops.softmax(self.slope * keras.ops.log(dense.over_mean(x, (-1,)) + 1e-6))


def rate(allocate, problem=FEED[1000:]):
    return problem.sum_rate(allocate(problem)).mean()


def test_improves_reports_and_leaves_the_model_alone(tmp_path):
    model = small_model()
    frozen = rate(model.allocate)
    with rrmzoo.OnlineAllocator(model, **QUICK) as online:
        assert (online.swaps, online.relative_rate) == (0, None)
        online.allocate(FEED[:1000])
        assert online.wait(3)
    assert "rrmzoo-online" not in [thread.name for thread in threading.enumerate()]
    assert online.swaps >= 1 and online.error is None
    assert rate(model.allocate) == frozen < rate(online.allocate) / 1.03
    expected = rate(online.allocate, FEED[800:1000]) / rate(solvers.solve, FEED[800:1000])
    assert online.relative_rate == pytest.approx(expected, abs=0.01)
    online.snapshot().save(tmp_path / "site.keras")
    assert rate(rrmzoo.load(tmp_path / "site.keras").allocate) == rate(online.allocate)


def test_worse_weights_never_serve_and_held_out_samples_are_never_labelled():
    labelled = []

    def weakest_only(problem):
        labelled.extend(problem.gain[:, 0])
        return 1e-7 * np.eye(4)[problem.gain.argmin(axis=-1)]

    model = small_model()
    with rrmzoo.OnlineAllocator(model, labels=weakest_only, window=300, **QUICK) as online:
        online.allocate(FEED[:300])
        assert online.wait(1)
        online.allocate(FEED[300:400])
        assert online.wait(online.rounds + 2)
    assert (online.swaps, online.failures) == (0, 0)
    assert rate(online.allocate) == rate(model.allocate)
    assert labelled == FEED.gain[:340, 0].tolist()


def test_a_failure_is_reported_once_and_training_resumes(caplog):
    mended = threading.Event()

    def flaky(problem):
        if not mended.is_set():
            raise OSError("no licence")
        return solvers.water_filling(problem)

    with rrmzoo.OnlineAllocator(small_model(), labels=flaky, **QUICK) as online:
        for rounds in (1, 2):
            assert FEED[:300].feasible(online.allocate(FEED[:300])).all()
            assert online.wait(rounds)
        assert (online.failures, online.swaps, str(online.error)) == (2, 0, "no licence")
        mended.set()
        online.allocate(FEED[300:600])
        assert online.wait(3)
        assert online.swaps >= 1
    assert caplog.text.count("retraining failed") == 1


def test_threads_with_changing_sizes_are_all_answered_and_nothing_is_traced_again():
    feeds = [
        rrmzoo.generate("single-link", samples=200, subcarriers=count).replace(max_power=1e-8)
        for count in (2, 5, 9)
    ]
    with rrmzoo.OnlineAllocator(AnySize(), **QUICK) as online:
        traces = AnySize.traces

        def serve(feed):
            calls = [feed[:150], *(feed[sample] for sample in range(150, 200))]
            while online.swaps < 2 and online.rounds < 10:
                assert all(call.feasible(online.allocate(call)).all() for call in calls)

        with ThreadPoolExecutor(3) as pool:
            list(pool.map(serve, feeds))
    assert online.swaps >= 2 and online.error is None
    assert AnySize.traces == traces


def test_a_swap_waits_for_a_call_that_still_uses_the_spare_copy():
    source = AnySize()
    standby = Standby(source)
    with standby.serving() as slow:
        source.slope.assign(1.0)
        standby.swap(source)
        second = threading.Thread(target=standby.swap, args=[source])
        second.start()
        second.join(0.2)
        with standby.serving() as current:
            assert (second.is_alive(), float(slow.slope), float(current.slope)) == (True, 0, 1)
    second.join()
    assert float(slow.slope) == 1


def test_a_model_that_looks_back_sees_earlier_calls():
    keras.utils.set_random_seed(0)
    model = PowerLSTM(4, 3, cells=4, depth=1, width=8)
    model.set_weights([3 * weight for weight in model.get_weights()])
    online = rrmzoo.OnlineAllocator(model, **QUICK)
    calls = FEED[0], FEED[1], FEED[2:7], FEED[7], FEED[8:300]
    np.testing.assert_allclose(
        np.vstack([online.allocate(call) for call in calls]), model.allocate(FEED[:300]), rtol=1e-5
    )
    with online:
        assert online.wait(2)
    assert online.swaps >= 1


def test_memory_stays_flat_and_bad_input_is_refused():
    model = AnySize()
    online, held = rrmzoo.OnlineAllocator(model, window=64), []
    tracemalloc.start()
    for _ in range(6):
        for sample in range(300):
            online.allocate(FEED[sample])
        gc.collect()
        ours = [tracemalloc.Filter(True, f"*/{package}/*") for package in ("rrmzoo", "solvers")]
        held.append(sum(t.size for t in tracemalloc.take_snapshot().filter_traces(ours).traces))
    tracemalloc.stop()
    assert min(held[4:]) - max(held[:3]) < 8 * 600  # a round in progress holds a few kB
    for misuse, message in (
        (lambda: online.allocate(rrmzoo.generate("rayleigh", samples=1)), "takes SingleLink"),
        (lambda: rrmzoo.OnlineAllocator("dqn_k10"), "retraining takes a model"),
        (lambda: rrmzoo.OnlineAllocator(model, window=10), "at least 64"),
        (lambda: rrmzoo.OnlineAllocator(model, labels=np.ones(4)), "must be a solver"),
        (lambda: rrmzoo.OnlineAllocator(model, labels="wmmse"), "wmmse takes"),
    ):
        with pytest.raises(solvers.InputError, match=message):
            misuse()


class OneLevel(AllocationModel):
    """Scales the pattern of equal power by one learned number."""

    PROBLEM = solvers.Interference

    def __init__(self, **kwargs):
        super().__init__(sizes=(None, None), **kwargs)
        self.logit = self.add_weight((), "zeros")
        self.build()

    def propose(self, x, training=False):
        return 0.3 * keras.ops.sigmoid(self.logit) * self.form(x).even()


class OneBeamLevel(OneLevel):
    PROBLEM = solvers.Beamforming


def test_retrains_on_a_users_own_objective_and_remembers_the_site():
    def spent(xp, rates, power):
        return xp.sum(power, axis=-1) - 10.0

    objective = solvers.Objective(spent, minimised=True)
    problem = rrmzoo.generate("rayleigh", samples=80, links=3).replace(objective=objective)
    model = OneLevel()
    with rrmzoo.OnlineAllocator(model, yardstick=None, steps=5, learning_rate=0.1) as online:
        before = online.allocate(problem)
        assert online.wait(1)
    assert online.error is None and (online.allocate(problem) < 0.95 * before).all()
    assert online.snapshot().card["site"]["objective"] == "minimise spent"


@pytest.mark.parametrize("labels", [None, "matched_filter"])
def test_beams_retrain_and_age(labels):
    problem = rrmzoo.generate("miso", samples=120, snr_db=-10)
    plan = rrmzoo.ageing.Retraining(80, 1, 10, 5, labels=labels, learning_rate=0.1)
    frozen, dual = (
        rrmzoo.ageing.follow(OneBeamLevel(), problem, scheme, plan, "matched_filter")
        for scheme in ("none", "dual")
    )
    np.testing.assert_allclose(dual.rate[:90], frozen.rate[:90], rtol=1e-5)
    assert (dual.rate[90:] > 1.05 * frozen.rate[90:]).all()
