"""Paper 1, V-A: a network ages when its user starts to move, and is retrained on labels."""

from dataclasses import asdict
from typing import Any

import numpy as np

from reproductions.study import Result, Row, Study
from rrmzoo.ageing import Retraining, Trace, follow, paper_model, paper_trajectory, plot_ageing
from rrmzoo.ageing.trace import WINDOW
from rrmzoo.channels.timeline import SAMPLE_SECONDS

_STEPS_AN_EPOCH = 16
"""A window of 5,000 samples, less the held-out 1,000, in batches of 256."""
_SAMPLES_AN_EPOCH = 40
"""How far the clock moves during an epoch. The paper, too, shrinks training on its time axis."""


def still_model(study: Study) -> Any:
    """Return the network that has only known the user standing still."""
    return paper_model(steps=study.size(4000, 500))


def ageing(study: Study, scheme: str, epochs: int = 1, rounds: int = 1) -> Row:
    """Follow the paper's trajectory, with rounds of retraining from its tenth second."""
    if scheme == "equal_power":
        return asdict(follow(scheme, paper_trajectory()))
    plan = Retraining(
        rounds=rounds,
        duration=epochs * _SAMPLES_AN_EPOCH,
        steps=epochs * _STEPS_AN_EPOCH,
        labels="water_filling",
        learning_rate=3e-3,
    )
    return asdict(follow(study.model(still_model), paper_trajectory(), scheme, plan))


def _figure(study: Study, retrained: dict[str, Row]) -> Result:
    """Return the mean of each `WINDOW` samples, and a plot of the whole traces."""
    points = {
        "no retraining": study.point(ageing, scheme="none"),
        **retrained,
        "equal power": study.point(ageing, scheme="equal_power"),
    }
    traces = {
        name: Trace(np.array(p["rate"]), np.array(p["best"]), np.array(p["served"]), p["swaps"])
        for name, p in points.items()
    }
    moving = {f"{name} %": 100 * trace.moving() for name, trace in traces.items()}
    rows = [
        {"second": end * SAMPLE_SECONDS} | {name: moving[name][end - 1] for name in moving}
        for end in range(WINDOW, len(traces["equal power"].rate) + 1, WINDOW)
    ]
    return Result(rows, lambda _, path, title: plot_ageing(traces, path, title=title))


def figure6(study: Study) -> Result:
    """Figure 6: ageing, and retraining offline."""
    return _figure(
        study,
        {
            f"offline, {epochs} epochs": study.point(ageing, scheme="offline", epochs=epochs)
            for epochs in study.size((15, 50, 100), (15,))
        },
    )


def figure7(study: Study) -> Result:
    """Figure 7: ageing, and retraining a second copy while the first one serves."""
    dual = study.point(ageing, scheme="dual", epochs=25, rounds=study.size(4, 1))
    return _figure(study, {"dual model": dual})
