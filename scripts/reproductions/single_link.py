"""Paper 1, V-B: a dense network imitates water-filling on one OFDM link."""

from typing import Any

import keras

import rrmzoo
import solvers
from reproductions import scoring
from reproductions.charts import Chart
from reproductions.study import Result, Row, Study
from reproductions.training import TRAINING_SEED, seeded, train
from rrmzoo.ageing.paper import STILL_ENVIRONMENT
from rrmzoo.losses import BudgetedSquaredError
from rrmzoo.models.parts import dense
from rrmzoo.models.power_dnn import PowerDNN
from solvers.arrays import Tensor


class ColdStartDNN(PowerDNN):
    """The same layers from Keras's default random weights, where `PowerDNN` starts at equal power.

    Its output is in fractions of the budget, not in equal shares. The paper states neither choice.
    """

    def build(self, input_shape: object = None) -> None:
        hidden = [keras.layers.Dense(layer.units, "relu") for layer in self.stack.hidden]
        self.stack = keras.Sequential([*hidden, keras.layers.Dense(self.stack.last.units)])
        super().build()

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        return dense.leaky(self.stack(dense.scaled_spectrum(x, self.scale)))


def power_dnn(
    study: Study,
    subcarriers: int = 128,
    samples: int = 20_000,
    depth: int = 5,
    k: int = 10,
    beta: float = 0.1,
    epochs: int = 15,
    cold: bool = False,
) -> Row:
    """Train on equation 12, and test on new channels with seen and with unseen (L, M) pairs."""

    def draw(count: int, **options: Any) -> Any:
        options |= {"subcarriers": subcarriers, "k": k, "environment": STILL_ENVIRONMENT}
        return rrmzoo.generate("single-link", samples=count, **options)

    training, tests = draw(samples, seed=TRAINING_SEED), study.size(5000, 1000)
    seen, unseen = (draw(tests, trajectory=1, unseen=new) for new in (False, True))
    model = seeded(ColdStartDNN if cold else PowerDNN, subcarriers, depth, scale="linear")
    labels = training.to_fractions(solvers.water_filling(training))
    loss = BudgetedSquaredError(beta)
    seconds = train(model, training, loss, labels, epochs=study.size(epochs, 1))
    return {
        "training s": seconds,
        "labelling µs": scoring.microseconds(solvers.water_filling, training),
        "prediction µs": scoring.microseconds(model.allocate, seen),
        "seen": scoring.percentages(seen, {"network": model}, "water_filling"),
        "unseen": scoring.percentages(unseen, {"network": model}, "water_filling"),
        "spent": scoring.distribution(100 * scoring.unprojected(model, seen).sum(axis=-1)),
    }


def _cost_and_rate(point: Row) -> Row:
    rates = {f"{method} %": rate for method, rate in point["seen"].items()}
    return {name: point[name] for name in ("training s", "prediction µs")} | rates


def table1(study: Study) -> Result:
    """Table I: relative rate against the number of subcarriers."""
    rows = []
    for count in study.size((32, 64, 128, 256, 512), (32, 128, 512)):
        row = {"subcarriers": count} | _cost_and_rate(study.point(power_dnn, subcarriers=count))
        for epochs in study.size((15, 1), (1,)):
            cold = study.point(power_dnn, subcarriers=count, epochs=epochs, cold=True)
            row[f"cold start, epoch {epochs} %"] = cold["seen"]["network"]
        rows.append(row)
    return Result(rows)


def _by_samples(study: Study) -> dict[int, Row]:
    counts = study.size((1000, 5000, 10_000, 20_000, 50_000), (1000, 20_000))
    return {count: study.point(power_dnn, samples=count) for count in counts}


def table2(study: Study) -> Result:
    """Table II: relative rate against the number of training samples."""
    return Result(
        [
            {"samples": count, "labelling s": 1e-6 * count * point["labelling µs"]}
            | _cost_and_rate(point)
            for count, point in _by_samples(study).items()
        ]
    )


def table3(study: Study) -> Result:
    """Table III: time a sample of water-filling and of the network."""
    return Result(
        [
            {"samples": count} | {name: point[name] for name in ("labelling µs", "prediction µs")}
            for count, point in _by_samples(study).items()
        ]
    )


def table4(study: Study) -> Result:
    """Table IV: relative rate against the number of hidden layers."""
    return Result(
        [
            {"hidden layers": depth} | _cost_and_rate(study.point(power_dnn, depth=depth))
            for depth in study.size((1, 3, 5, 7, 9), (1, 5))
        ]
    )


def table5(study: Study) -> Result:
    """Table V: relative rate on seen and unseen channels, against non-stationarity."""
    methods = ("network", "equal power")
    return Result(
        [
            {"k": k} | scoring.seen_and_unseen(study.point(power_dnn, k=k), methods, " %")
            for k in study.size((1, 5, 10, 50, 100), (1, 10))
        ]
    )


def figure3(study: Study) -> Result:
    """Figure 3: the power that the network spends before projection."""
    losses = {"squared error": 0.0, "equation 12, β = 0.1": 0.1, "equation 12, β = 1": 1.0}
    spent = {name: study.point(power_dnn, beta=beta)["spent"] for name, beta in losses.items()}
    return Result(scoring.distribution_rows("% of the budget", spent), Chart("percentile"))
