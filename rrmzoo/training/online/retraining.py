"""The training half of the dual-model scheme: rounds of fine-tuning on a moving window."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rrmzoo.models.allocation_model import AllocationModel, Batch, require_model
from rrmzoo.training.batches import endless_batches, training_data
from rrmzoo.training.learner import Budget, Learner, own_loss
from rrmzoo.training.online.window import FEWEST_LARGE, MAX_WINDOW_VALUES, Layout, Stretch
from rrmzoo.training.validation import clearly_better, merits, training_count
from solvers import InputError, Problem, equal_power
from solvers.arrays import FloatArray
from solvers.problems.objectives import Objective
from solvers.registry import Allocator, Method, as_allocator
from solvers.support.options import checked_count, optional_positive

FEWEST_SAMPLES = 64
"""The samples of one size that a round needs, unless they are very large."""
_MOST_HELD_OUT = 1000
"""Keeps the wait short before samples of a new environment are trained on."""
_GAINS_A_SOLVE = 2**12


@dataclass(frozen=True)
class Verdict:
    """The mean merit of the serving and the retrained weights on the held-out samples."""

    before: float
    after: float
    better: bool


def trainable(stretch: Stretch) -> bool:
    """Return whether a stretch has enough samples to train on and to judge by."""
    large = stretch.values >= MAX_WINDOW_VALUES // 2
    return len(stretch.problem) >= (FEWEST_LARGE if large else FEWEST_SAMPLES)


def solved(solver: Allocator, problem: Problem, pause: Callable[[], None]) -> NDArray:
    """Return a solver's batched allocation, calling `pause` every few samples."""
    power = np.empty(problem.power_shape, problem.dtype)
    for rows in problem.pieces(max(1, _GAINS_A_SOLVE // math.prod(problem.shape[1:]))):
        pause()
        power[rows] = problem[rows].checked_power(solver(problem[rows]))
    return power


def _own_objective(problem: Problem) -> str | None:
    """Return the key of a user's objective, which a batch cannot carry as it does a built-in."""
    return None if problem.objective.built_in else problem.objective.key


class Retrainer:
    """Trains a copy of a model, the student, round after round. One seed gives one result.

    All is traced on creation, so that no round holds the interpreter for long; only a user's own
    objective must wait for its first round. The newest samples are held out; the window only
    moves on, so no round has trained on them.

    Args:
        labels: A solver whose powers to imitate; each sample is solved once. Without it, the
            objective trains.
        steps: Gradient steps in a round.
        learning_rate: Adam's peak rate in a round, instead of the model's `FINETUNE_RATE`.
        pause: Called between steps; it may raise to end the round.
    """

    def __init__(
        self,
        model: AllocationModel,
        labels: Method | None,
        steps: int,
        learning_rate: float | None,
        seed: int,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        require_model("retraining", model)
        if not (labels is None or isinstance(labels, str) or callable(labels)):
            raise InputError("labels must be a solver or its name, as the samples are yet to come.")
        self._solver = None if labels is None else as_allocator(labels, model.example())
        self._budget = Budget(steps=checked_count("steps", steps))
        given_rate = optional_positive("learning_rate", learning_rate)
        self._learning_rate = given_rate or model.FINETUNE_RATE
        self._rng, self._pause = np.random.default_rng(seed), pause
        self._labels: dict[Layout, tuple[NDArray[np.int64], NDArray]] = {}
        self.student = model.clone()
        self._own: str | None = None
        self._learner = self._new_learner(None)
        self._fresh_optimiser = [v.numpy() for v in self._learner.optimizer.variables]
        self._trace()
        self.restart(model)

    def _new_learner(self, own: Objective | None) -> Learner:
        # XLA would compile again for each new size, and keep every program.
        loss = functools.partial(own_loss, objective=own)
        return Learner(self.student, loss, xla=None not in self.student.sizes)

    def _trace(self) -> None:
        """Take a step on examples. Two that differ make the graph take any size."""
        model = self.student
        for size in (3, 4) if None in model.sizes else (3,):
            example = model.example(size)
            data = training_data(model, example, 1, self._solver and equal_power)
            samples = size if None in model.sizes else model.batch_size(example)
            self._learner.step(next(endless_batches(model, data, samples, self._rng)), 0.0)
        model.runner.powers(example)

    def restart(self, model: AllocationModel) -> None:
        """Go on from this model's weights, with a fresh optimiser."""
        self.student.set_weights(model.get_weights())
        self._learner.optimizer.set_weights(self._fresh_optimiser)
        self._labels = {}

    def training_count(self, problem: Problem) -> int:
        """Return how many leading samples of a stretch are not held out."""
        return max(training_count(self.student, problem), len(problem) - _MOST_HELD_OUT)

    def _labelled(self, stretch: Stretch, count: int) -> NDArray | None:
        """Return the first `count` samples' labels, solving those that have none yet."""
        if self._solver is None:
            return None
        power = np.empty((0, *stretch.problem.power_shape[1:]))
        serials, power = self._labels.get(stretch.layout, (stretch.serials[:0], power))
        power = power[serials >= stretch.serials[0]][:count]
        if len(power) < count:
            fresh = solved(self._solver, stretch.problem[len(power) : count], self._pause)
            power = np.concatenate([power, fresh])
        self._labels[stretch.layout] = stretch.serials[:count], power
        return power

    def _batches(self, stretches: list[Stretch]) -> Iterator[Batch]:
        """Return batches of every size, each as often as it has samples."""
        model, streams = self.student, []
        counts = [self.training_count(stretch.problem) for stretch in stretches]
        for stretch, count in zip(stretches, counts, strict=True):
            problem = stretch.problem[:count]
            data = training_data(model, problem, count, self._labelled(stretch, count))
            streams.append(endless_batches(model, data, model.batch_size(problem), self._rng))
        for layout in self._labels.keys() - {stretch.layout for stretch in stretches}:
            del self._labels[layout]
        shares = np.array(counts) / sum(counts)
        return (next(streams[self._rng.choice(len(shares), p=shares)]) for _ in itertools.count())

    def _merits(self, model: AllocationModel, stretches: list[Stretch]) -> FloatArray:
        scores = []
        for stretch in stretches:
            self._pause()
            count = self.training_count(stretch.problem)
            scores.append(
                merits(stretch.problem[count:], model.runner.powers(stretch.problem, count))
            )
        return np.concatenate(scores)

    def round(self, stretches: list[Stretch], serving: AllocationModel) -> Verdict:
        """Train the student on `trainable` stretches, and judge it against `serving`.

        It must be better under the latest stretch's objective, and worse under no other.
        """
        latest = stretches[-1].problem
        if (own := _own_objective(latest)) != self._own:
            self._own, self._learner = own, self._new_learner(latest.objective if own else None)
        batches = self._batches([s for s in stretches if _own_objective(s.problem) == own])
        for _, loss in self._learner.run(batches, self._budget, self._learning_rate):
            if not math.isfinite(loss):
                raise FloatingPointError("retraining diverged; lower learning_rate.")
            self._pause()
        scores = {}
        for key, problem in {s.problem.objective.key: s.problem for s in stretches}.items():
            alike = [stretch for stretch in stretches if stretch.problem.objective.key == key]
            scores[key] = problem, self._merits(serving, alike), self._merits(self.student, alike)
        _, old, new = scores[latest.objective.key]
        harmed = any(clearly_better(*score) for score in scores.values())
        better = clearly_better(latest, new, old) and not harmed
        return Verdict(float(old.mean()), float(new.mean()), better)
