"""Paper 1, V-C1: two networks in a row allocate an OFDMA cell."""

import functools

import rrmzoo
import solvers
from reproductions import scoring
from reproductions.charts import Chart
from reproductions.study import Result, Row, Study
from reproductions.training import TRAINING_SEED, seeded, train
from rrmzoo.ageing.paper import STILL_ENVIRONMENT
from rrmzoo.losses import BudgetedSquaredError
from rrmzoo.models.pipeline import Pipeline
from solvers.arrays import FloatArray


def _best_user(problem: solvers.OFDMA) -> FloatArray:
    """Give each subcarrier, at equal power, to its strongest user."""
    strongest = problem.gain == problem.gain.max(axis=1, keepdims=True)
    return problem.to_watts(strongest / problem.shape[-1])


def pipeline(study: Study, k: int) -> Row:
    """Train A on the best users by cross-entropy, then B on A's choices by equation 12."""
    draw = functools.partial(rrmzoo.generate, "ofdma", k=k, environment=STILL_ENVIRONMENT)
    training = draw(samples=20_000, seed=TRAINING_SEED)
    model, epochs = seeded(Pipeline, scale="linear"), study.size(30, 2)
    users = (solvers.water_filling(training) > 0).astype("float32")
    train(model.a, training, "binary_crossentropy", users, epochs=epochs, learning_rate=5e-3)
    link = model.assigned(training)
    powers = link.to_fractions(solvers.water_filling(link))
    train(model.b, link, BudgetedSquaredError(), powers, epochs=epochs // 2)
    methods, tests = {"network": model, "best user": _best_user}, study.size(3000, 500)
    return {
        name: scoring.percentages(
            draw(samples=tests, trajectory=1, unseen=unseen), methods, "water_filling"
        )
        for name, unseen in (("seen", False), ("unseen", True))
    }


def figure10(study: Study) -> Result:
    """Figure 10: the OFDMA pipeline on seen and unseen channels."""
    rows = [
        {"k": k} | scoring.seen_and_unseen(study.point(pipeline, k=k), ("network", "best user"))
        for k in study.size((1, 2, 5, 10, 50, 100), (1, 100))
    ]
    return Result(rows, Chart("k", "% of the optimal rate", log="x"))
