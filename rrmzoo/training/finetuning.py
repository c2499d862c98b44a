"""Adapting a trained model to a user's channels."""

import functools
import math
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from rrmzoo.channels.site import remember_site
from rrmzoo.channels.snr_range import typical_snr_db
from rrmzoo.channels.stale import check_aligned
from rrmzoo.models.allocation_model import AllocationModel, require_model
from rrmzoo.models.parts.lean import lean
from rrmzoo.training.batches import endless_batches, training_data
from rrmzoo.training.learner import Budget, Learner, own_loss
from rrmzoo.training.validation import LUCK, clearly_better, merits, training_count
from solvers.arrays import FloatArray
from solvers.problems import Problem
from solvers.registry import Method
from solvers.support.options import checked_count, optional_positive

DEFAULT_MINUTES = 2.0
_VALIDATIONS = 20
_STEPS_THAT_REPAY_XLA = 300
_SNR_REACH_DB = 10.0


def _budget(minutes: float | None, steps: int | None) -> Budget:
    optional_positive("minutes", minutes)
    optional_positive("steps", steps)
    if minutes is None and steps is None:
        return Budget(minutes=DEFAULT_MINUTES)
    return Budget(steps=steps or math.inf, minutes=minutes or math.inf)


def _checkpoints(steps: Iterator[tuple[float, float]], bar: tqdm) -> Iterator[int]:
    """Yield the steps taken so far, at even stretches of progress and at the end."""
    passed = step = 0
    for step, (progress, loss) in enumerate(steps, start=1):
        if not math.isfinite(loss):
            raise FloatingPointError(f"training diverged at step {step}; lower learning_rate.")
        bar.update(progress - bar.n)
        if int(progress * _VALIDATIONS) > passed:
            passed = int(progress * _VALIDATIONS)
            yield step
    bar.update(1.0 - bar.n)
    yield step


def record_outcome(model: AllocationModel, problem: Problem, outcome: dict[str, float]) -> None:
    """Put the outcome on the card, in place of scores that belong to the earlier weights."""
    card = model.card
    model.update_card(trials=[], finetuned=[*card.get("finetuned", []), outcome])
    snr_db = typical_snr_db(problem)
    if "snr_range_db" in card and math.isfinite(snr_db):
        low, high = card["snr_range_db"]
        reach = (snr_db - _SNR_REACH_DB, snr_db + _SNR_REACH_DB)
        model.update_card(snr_range_db=[min(low, reach[0]), max(high, reach[1])])


def record_scope(model: AllocationModel, problem: Problem) -> None:
    """Let a model that can learn anything serve what it has now been tuned for."""
    serves = {"objectives": [problem.objective.key]} if model.OBJECTIVES is None else {}
    serves |= {"keywords": sorted(problem.demands)} if model.KEYWORDS is None else {}
    model.update_card(serves=serves)


def finetune(
    model: AllocationModel,
    problem: Problem,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    labels: ArrayLike | Method | None = None,
    actual: Problem | None = None,
    learning_rate: float | None = None,
    verbose: bool = True,
) -> AllocationModel:
    """Return a copy of `model` trained on `problem`, if the held-out tail shows a clear gain.

    Ctrl-C ends training and returns the best weights so far.

    Args:
        minutes: Time to train, compiling included. Without it and `steps`, two minutes.
        steps: Gradient steps. With these alone, one seed gives one result.
        labels: Powers to imitate, or a solver that gives them. Without them, the objective trains.
        actual: The channels that score what the network chose on seeing `problem`.
        learning_rate: Adam's peak rate, instead of the model's `FINETUNE_RATE`.
        verbose: Show progress on stderr, and the validation score before and after.
    """
    require_model("finetune", model)
    rng = np.random.default_rng(checked_count("seed", seed, 0))
    learning_rate = optional_positive("learning_rate", learning_rate) or model.FINETUNE_RATE
    budget = _budget(minutes, steps)
    model.check(problem, to_train=True)
    if actual is not None:
        check_aligned(problem, actual)
    count = training_count(model, problem)
    size = min(count, model.batch_size(problem))
    data = training_data(model, problem, count, labels, actual)
    held_out = (problem if actual is None else actual)[count:]
    tuned = model.clone()
    record_scope(tuned, problem)
    remember_site(tuned, problem)

    def validate() -> FloatArray:
        return merits(held_out, tuned.runner.powers(problem, start=count))

    first = validate()
    before = best = float(first.mean())
    best_weights, best_step = tuned.get_weights(), 0
    batches = endless_batches(model, data, size, rng)
    small = model.is_lean(problem.demands | (actual or problem).demands)
    loss = lean(small)(functools.partial(own_loss, objective=problem.objective))
    layout = "fine-tuning {percentage:3.0f}%|{bar}| {elapsed}{postfix}"
    with tqdm(total=1.0, bar_format=layout, disable=not verbose, mininterval=1.0) as bar:
        try:
            learner = Learner(tuned, loss, xla=budget.steps >= _STEPS_THAT_REPAY_XLA)
            luck = LUCK / math.sqrt(min(_VALIDATIONS, budget.steps))  # many looks, much alike
            for step in _checkpoints(learner.run(batches, budget, learning_rate), bar):
                scores = validate()
                ahead = problem.objective.sense * (scores.mean() - best) > 0
                if ahead and clearly_better(problem, scores, first, luck):
                    best_weights, best, best_step = tuned.get_weights(), float(scores.mean()), step
                bar.set_postfix_str(f"step {step}, best {best:.5g}", refresh=False)
        except KeyboardInterrupt:
            bar.write("interrupted: keeping the best weights so far", file=sys.stderr)
    tuned.set_weights(best_weights)
    if best_step:
        outcome = {"samples": count, "steps": best_step, "before": before, "after": best}
        record_outcome(tuned, problem, outcome)
    if verbose:
        change = f"{(best - before) / abs(before):+.2%}" if before else "better"
        verdict = change if best_step else "no clear gain, so weights kept"
        print(
            f"validation on the last {len(held_out)} samples: "
            f"before {before:.6g}, after {best:.6g} ({verdict})"
        )
    return tuned
