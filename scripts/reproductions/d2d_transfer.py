"""Paper 2, III-B: train on synthetic channels, then fine-tune on a few samples of other ones.

The paper proposes this and does not measure it. The other channels here are simulated too.
"""

import functools
from typing import Any

import numpy as np

import rrmzoo
from reproductions import scoring
from reproductions.charts import Chart
from reproductions.d2d import WEIGHT, projected, tnet_pnet
from reproductions.study import Result, Row, Study
from reproductions.training import TRAINING_SEED, seeded, train
from rrmzoo.channels.stale import with_estimation_error
from rrmzoo.losses import D2DRateLoss
from rrmzoo.models.tnet_pnet import TnetPnet
from rrmzoo.units import from_db

_SHADOWING_DB, _WALL_DB = 8.0, 25.0


def _indoors(samples: int, seed: int = 0) -> Any:
    """Return underlay draws with shadowing, and a wall between the pairs and the cellular link."""
    problem = rrmzoo.generate("underlay", samples=samples, seed=seed, side=30)
    cellular = np.arange(problem.shape[1]) == 0
    walls = from_db(-_WALL_DB * (cellular[:, np.newaxis] != cellular))[..., np.newaxis]
    return with_estimation_error(problem.replace(gain=problem.gain * walls), _SHADOWING_DB, seed)


def transfer(study: Study, samples: int) -> Row:
    """Give a trained and an untrained network the same samples, and score both on new ones."""
    training = _indoors(samples, TRAINING_SEED)
    training = training[np.resize(np.arange(samples), study.size(100_000, 10_000))]
    models = {"synthetic only": study.model(tnet_pnet)}
    for name, rate in (("fine-tuned", 5e-4), ("from scratch", 3e-3)):
        model = models[name] = seeded(TnetPnet)
        if name == "fine-tuned":
            model.set_weights(models["synthetic only"].get_weights())
        train(model, training, D2DRateLoss(WEIGHT, WEIGHT), epochs=1, learning_rate=rate)
    methods = {name: functools.partial(projected, model) for name, model in models.items()}
    test = _indoors(study.size(3000, 300))
    return {"table": rrmzoo.compare(test, methods | scoring.BASELINES)}


def d2d_transfer(study: Study) -> Result:
    """Paper 2: transfer from synthetic channels to other ones."""
    counts = study.size((100, 1000, 10_000), (100, 1000))
    tables = {count: study.point(transfer, samples=count)["table"] for count in counts}
    rows = [
        {"panel": panel, "new samples": count} | {row["method"]: 100 * row[key] for row in table}
        for key, panel in (("relative", "% of the optimal rate"), ("outage", "outage, %"))
        for count, table in tables.items()
    ]
    return Result(rows, Chart("new samples", log="x"))
