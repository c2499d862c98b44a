"""Paper 2, III-C: Tnet and Pnet learn three D2D objectives from penalty losses."""

import functools
from statistics import median
from typing import Any

import rrmzoo
import solvers
from reproductions import scoring
from reproductions.charts import Chart
from reproductions.study import Result, Row, Study
from reproductions.training import TRAINING_SEED, seeded, train
from rrmzoo import losses
from rrmzoo.models.tnet_pnet import TnetPnet
from solvers.arrays import FloatArray

_LOSSES = {
    "rate": losses.D2DRateLoss,
    "efficiency": losses.D2DEfficiencyLoss,
    "power": losses.D2DPowerLoss,
}
WEIGHT = 10
"""λ1 and λ2, for which the paper gives no values."""
_PAIRS, _SINGLE_CALLS = 2, 50


def tnet_pnet(study: Study, objective: str = "rate", weight: int = WEIGHT) -> Any:
    """Return the network after training on the paper's 40,000 samples, with sides of 30 to 70 m."""
    training = rrmzoo.generate("underlay", samples=40_000, seed=TRAINING_SEED, objective=objective)
    model, loss = seeded(TnetPnet), _LOSSES[objective](weight, weight)
    train(model, training, loss, epochs=study.size(80, 4), batch_size=200, learning_rate=3e-3)
    return model


def projected(model: Any, problem: Any) -> FloatArray:
    """Return the network's watts scaled to the interference limit, with no repair of the rates."""
    return problem.to_watts(problem.form().project(scoring.unprojected(model, problem)))


def _methods(model: Any) -> Row:
    return {
        "unprojected": lambda problem: problem.to_watts(scoring.unprojected(model, problem)),
        "network": functools.partial(projected, model),
        "rates repaired": model.allocate,
        "solve": "solve",
        **scoring.BASELINES,
    }


def solvable_draws(study: Study, **options: Any) -> tuple[Any, float]:
    """Return the test draws that have a solution, and their share in %."""
    drawn = rrmzoo.generate("underlay", samples=study.size(3000, 300), **options)
    solvable = drawn.feasible(solvers.solve(drawn))
    return drawn[solvable], 100 * solvable.mean()


def _rescored(method: Any, objective: str) -> Any:
    """Return an allocator that pursues `objective`, whichever one scores it."""
    return lambda problem: method(problem.replace(objective=objective))


def d2d_means(study: Study, shown: str) -> Row:
    """Sweep one objective over the side, for allocators that pursue each of the three."""
    methods = {}
    for goal in _LOSSES:
        network = functools.partial(projected, study.model(tnet_pnet, objective=goal))
        methods[f"{goal} objective, network"] = _rescored(network, goal)
        methods[f"{goal} objective, optimum"] = _rescored(solvers.solve, goal)
    table = rrmzoo.sweep(
        lambda side: solvable_draws(study, side=side, objective=shown)[0],
        methods | scoring.BASELINES,
        over={"side": study.size((30, 40, 50, 60, 70), (30, 70))},
    )
    rows = [
        {"side, m": side} | {row["method"]: row["value"] / _PAIRS for row in comparison}
        for (side,), comparison in table.comparisons.items()
    ]
    return {"rows": rows}


def _against_side(study: Study, shown: str, label: str, log: str = "") -> Result:
    return Result(study.point(d2d_means, shown=shown)["rows"], Chart("side, m", label, log))


def d2d_figure4(study: Study) -> Result:
    """Paper 2, Figure 4: spectral efficiency against the size of the area."""
    return _against_side(study, "rate", "bit/s/Hz a pair")


def d2d_figure5(study: Study) -> Result:
    """Paper 2, Figure 5: energy efficiency against the size of the area."""
    return _against_side(study, "efficiency", "bit/s/Hz per W, a pair")


def d2d_figure6(study: Study) -> Result:
    """Paper 2, Figure 6: transmit power against the size of the area."""
    return _against_side(study, "power", "W a pair", log="y")


def d2d_scores(study: Study, objective: str, weight: int) -> Row:
    """Score one network, at each stage of its output, against the exhaustive search."""
    test, solvable = solvable_draws(study, objective=objective)
    model = study.model(tnet_pnet, objective=objective, weight=weight)
    table = rrmzoo.compare(test, _methods(model), yardstick="exhaustive")
    return {"solvable": solvable, "table": table}


def d2d_outage(study: Study) -> Result:
    """Paper 2: outage and the share of the optimum, for each objective and penalty weight."""
    cases = [(objective, WEIGHT) for objective in _LOSSES]
    cases += [("rate", weight) for weight in study.size((30, 100), ())]
    rows = []
    for objective, weight in cases:
        point = study.point(d2d_scores, objective=objective, weight=weight)
        rows += [
            {
                "objective": objective,
                "λ": weight,
                "method": row["method"],
                "% of the optimum": 100 * row["relative"],
                "outage %": 100 * row["outage"],
                "draws with no solution %": 100 - point["solvable"],
            }
            for row in point["table"]
        ]
    return Result(rows)


def d2d_times(study: Study) -> Row:
    """Time the network and the searches in µs a sample, one at a time and in a batch."""
    test = rrmzoo.generate("underlay", samples=study.size(500, 100))
    methods = {"network, rates repaired": study.model(tnet_pnet).allocate}
    methods |= {"exhaustive": solvers.exhaustive, "solve": solvers.solve}

    def alone(allocate: Any) -> float:
        return median(scoring.microseconds(allocate, test[n]) for n in range(_SINGLE_CALLS))

    return {
        name: {"alone µs": alone(allocate), "in a batch µs": scoring.microseconds(allocate, test)}
        for name, allocate in methods.items()
    }


def d2d_timing(study: Study) -> Result:
    """Paper 2: the time of the network and of the optimum."""
    return Result([{"method": name} | times for name, times in study.point(d2d_times).items()])
