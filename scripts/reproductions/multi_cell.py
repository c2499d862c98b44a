"""Paper 1, V-D: a convolutional network learns two OFDM cells without labels."""

import functools
from typing import Any

import rrmzoo
import solvers
from reproductions import scoring
from reproductions.charts import Chart
from reproductions.study import Result, Row, Study
from reproductions.training import TRAINING_SEED, seeded, train
from rrmzoo.losses import BudgetedRateLoss
from rrmzoo.models.multi_cell_cnn import MultiCellCNN

_PAPER_SAMPLES = 1000
_CDF_SUBCARRIERS = 32
_NETWORKS = {"CNN": ("linear", 300.0), "CNN, log input, β = 10": ("log", 10.0)}
"""The paper's input with the loss's default β, and a variant that shows what holds it back."""
_SOLVERS = {
    "SLSQP": solvers.slsqp,
    "solve": solvers.solve,
    "water-filling": solvers.water_filling,
    **scoring.BASELINES,
}
_SUM_RATE, _USER_RATE = "sum rate, bit/s/Hz", "a user's rate, bit/s/Hz"
_POWER = "a station's power before projection, W"


def _outcomes(test: Any, methods: Row, asked: Row) -> Row:
    """Summarise each method. `asked` has the networks' fractions before projection."""
    chosen = {}

    def recorded(name: str, problem: Any) -> Any:
        chosen[name] = methods[name](problem)
        return chosen[name]

    recording = {name: functools.partial(recorded, name) for name in methods}
    table, form = rrmzoo.compare(test, recording, yardstick="equal_power"), test.form()
    outcomes = {}
    for name, row in zip(methods, table, strict=True):
        spent = form.spent(asked.get(name, test.to_fractions(chosen[name])))
        outcomes[name] = {
            "seconds": row["seconds_per_sample"],
            "mean": row["value"],
            _SUM_RATE: scoring.distribution(table.values[name]),
            _USER_RATE: scoring.distribution(table.rates[name]),
            _POWER: scoring.distribution(test.max_power * spent[form.member.any(axis=1)]),
        }
    return outcomes


def multi_cell_cnn(study: Study, subcarriers: int) -> Row:
    """Train on equation 17, and set the network beside the solvers on seen and on new samples."""
    options = {"samples": _PAPER_SAMPLES, "subcarriers": subcarriers}
    training = rrmzoo.generate("cellular", seed=TRAINING_SEED, **options)
    epochs, count = study.size((200, 300), (20, 30))
    seen, test = training[:count], rrmzoo.generate("cellular", **options)[:count]
    models, seconds = {}, {}
    for name, (scale, beta) in _NETWORKS.items():
        model = seeded(MultiCellCNN, subcarriers=subcarriers, scale=scale, head="leaky_relu")
        models[name], loss = model, BudgetedRateLoss(beta)
        seconds[name] = train(model, training, loss, epochs=epochs, learning_rate=3e-3)
    asked = {name: scoring.unprojected(model, test) for name, model in models.items()}
    networks = {name: model.allocate for name, model in models.items()}
    outcomes = _outcomes(test, networks | _SOLVERS, asked)
    on_seen = scoring.percentages(seen, networks, "slsqp")
    for name in models:
        outcomes[name]["training s"] = seconds[name] / (epochs * len(training))
        outcomes[name]["seen %"] = on_seen[name]
    return {"methods": outcomes}


def _by_subcarriers(study: Study) -> dict[int, Row]:
    counts = study.size((4, 8, 16, _CDF_SUBCARRIERS), (8, _CDF_SUBCARRIERS))
    return {count: study.point(multi_cell_cnn, subcarriers=count) for count in counts}


def figure17(study: Study) -> Result:
    """Figure 17: time a sample to label, to train for one epoch and to predict."""
    rows = [
        {
            "subcarriers": count,
            "prediction": 1e3 * point["methods"]["CNN"]["seconds"],
            "labelling by SLSQP": 1e3 * point["methods"]["SLSQP"]["seconds"],
            "training": 1e3 * point["methods"]["CNN"]["training s"],
        }
        for count, point in _by_subcarriers(study).items()
    ]
    return Result(rows, Chart("subcarriers", "ms a sample", log="xy"))


def figure18(study: Study) -> Result:
    """Figure 18: the mean sum rate of two cells against the number of subcarriers."""
    absolute, relative = [], []
    for count, point in _by_subcarriers(study).items():
        means = {name: outcome["mean"] for name, outcome in point["methods"].items()}
        shares = {name: 100 * mean / means["SLSQP"] for name, mean in means.items()}
        seen = {"CNN, on its training data": point["methods"]["CNN"]["seen %"]}
        absolute.append({"panel": _SUM_RATE, "subcarriers": count} | means | dict.fromkeys(seen))
        relative.append({"panel": "% of SLSQP's rate", "subcarriers": count} | shares | seen)
    return Result(absolute + relative, Chart("subcarriers"))


def _distributions(study: Study, *quantities: str) -> Result:
    methods = study.point(multi_cell_cnn, subcarriers=_CDF_SUBCARRIERS)["methods"]
    rows = []
    for quantity in quantities:
        columns = {name: outcome[quantity] for name, outcome in methods.items()}
        rows += scoring.distribution_rows(quantity, columns)
    return Result(rows, Chart("percentile"))


def figure19(study: Study) -> Result:
    """Figure 19: the sum rate and the stations' power on 32 subcarriers."""
    return _distributions(study, _SUM_RATE, _POWER)


def figure20(study: Study) -> Result:
    """Figure 20: the users' rates on 32 subcarriers."""
    return _distributions(study, _USER_RATE)
