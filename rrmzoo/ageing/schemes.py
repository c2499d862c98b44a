"""No retraining, offline retraining and the dual-model scheme, on a clock that counts samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rrmzoo.ageing.trace import Trace
from rrmzoo.evaluation.methods import Method, allocator
from rrmzoo.training.online.window import Window
from solvers import InputError, Problem
from solvers.arrays import FloatArray
from solvers.support.options import checked_choice, checked_count

SCHEMES = ("none", "offline", "dual")


@dataclass(frozen=True)
class Retraining:
    """When and how a model retrains. The other attributes are those of `OnlineAllocator`.

    Attributes:
        start: The sample at which the first round begins.
        rounds: Rounds, one after another.
        duration: The samples that pass during a round, which stands in for its computing time.
    """

    start: int = 10_000
    rounds: int = 8
    duration: int = 500
    steps: int = 300
    window: int = 5000
    labels: Method | None = None
    learning_rate: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("start", "rounds", "duration", "steps", "window"):
            checked_count(name, getattr(self, name))


def _retrained(
    model: Any, trajectory: Problem, plan: Retraining, offline: bool, best: FloatArray
) -> Trace:
    from rrmzoo.training.online.retraining import FEWEST_SAMPLES, Retrainer

    if min(plan.start, plan.window) < FEWEST_SAMPLES or plan.start >= len(trajectory):
        raise InputError(
            f"retraining needs a start and a window of {FEWEST_SAMPLES} samples or more, and a "
            f"start before the trajectory's end at {len(trajectory)}; set them in Retraining."
        )
    retrainer = Retrainer(model, plan.labels, plan.steps, plan.learning_rate, plan.seed)
    serving, window = model.clone(), Window(plan.window)
    power = np.zeros(trajectory.power_shape, trajectory.dtype)
    served, swaps = np.zeros(len(trajectory), bool), []

    def serve(first: int, stop: int) -> None:
        if first < min(stop, len(trajectory)):
            power[first:stop], served[first:stop] = (
                serving.runner.powers(trajectory[:stop], first),
                True,
            )
            window.add(trajectory[first:stop])

    serve(0, plan.start)
    end = plan.start + plan.rounds * plan.duration
    for now in range(plan.start, min(end, len(trajectory)), plan.duration):
        verdict = retrainer.round(window.stretches(), serving)
        if not offline:
            serve(now, now + plan.duration)
        if verdict.better:
            serving.set_weights(retrainer.student.get_weights())
            swaps.append(end if offline else now + plan.duration)
    serve(end, len(trajectory))
    in_time = {swap for swap in swaps if swap < len(trajectory)}
    value = np.where(served, trajectory.value(power), 0.0)
    return Trace(value, best, served, tuple(sorted(in_time)), trajectory.minimised)


def follow(
    method: Method,
    trajectory: Problem,
    scheme: str = "none",
    retraining: Retraining | None = None,
    yardstick: Method = "solve",
) -> Trace:
    """Run an allocator along samples in time order. One seed gives one trace.

    A model is never changed, and retrains only on samples that it has already served.

    Args:
        method: Any allocator; one that retrains must be a model, a preset or a `.keras` file.
        scheme: "none"; "offline", which serves nothing until its last round ends; or "dual",
            which serves meanwhile and may swap after each round.
    """
    checked_choice("scheme", scheme, SCHEMES)
    trajectory = trajectory[:]
    allocate = allocator(method, trajectory)
    best = trajectory.value(allocator(yardstick, trajectory)(trajectory))
    if scheme == "none":
        value, served = trajectory.value(allocate(trajectory)), np.ones(len(best), bool)
        return Trace(value, best, served, minimised=trajectory.minimised)
    model = getattr(allocate, "__self__", method)
    return _retrained(model, trajectory, retraining or Retraining(), scheme == "offline", best)


def compare_schemes(
    model: Method,
    trajectory: Problem,
    retraining: Retraining | None = None,
    yardstick: Method = "solve",
) -> dict[str, Trace]:
    """Return the traces of a model under the three schemes, and that of equal power."""
    best = allocator(yardstick, trajectory)(trajectory)
    runs = {
        "no retraining": (model, "none"),
        "offline retraining": (model, "offline"),
        "dual model": (model, "dual"),
        "equal power": ("equal_power", "none"),
    }
    return {
        name: follow(method, trajectory, scheme, retraining, lambda _: best)
        for name, (method, scheme) in runs.items()
    }
