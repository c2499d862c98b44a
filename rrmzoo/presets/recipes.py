"""Running a preset's recipe."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
from tqdm import tqdm

from rrmzoo.models.allocation_model import AllocationModel, Batch
from rrmzoo.presets.preset import WEIGHTS_FILE, Draw, Phase, Preset
from rrmzoo.training.batches import shuffled_batches, training_data
from rrmzoo.training.learner import Budget, Learner, own_loss
from solvers.support.atomic import written_whole

FIRST_TRAINING_SEED = 2**32
"""Recipes draw with seeds from here on, so that data with a smaller seed is unseen."""
_CHECKPOINT_STEPS = 1000


def _fresh_batches(
    phase: Phase, draw: Draw, size: int, model: AllocationModel, rng: np.random.Generator
) -> Iterator[Batch]:
    while True:
        drawn = draw(size * phase.batches_a_draw, FIRST_TRAINING_SEED + int(rng.integers(2**62)))
        problems = drawn if isinstance(drawn, list) else [drawn]
        parts = [training_data(model, problem, len(problem), phase.labels) for problem in problems]
        data = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        for batch in shuffled_batches(data, size, rng):
            yield model.augment(rng, batch)


def run_phase(
    phase: Phase, model: AllocationModel, rng: np.random.Generator, scale: float
) -> Iterator[float]:
    """Train `model` in place on fresh draws, and yield each step's loss."""
    streams = [_fresh_batches(phase, draw, size, model, rng) for draw, size in phase.draws]
    batches = (next(stream) for stream in itertools.cycle(streams))
    budget = Budget(steps=math.ceil(scale * phase.steps))
    for _, loss in Learner(model, phase.loss or own_loss).run(batches, budget, phase.learning_rate):
        yield loss


def save_weights(model: AllocationModel, folder: Path) -> None:
    """Write the model's weights into a preset folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with written_whole(folder / WEIGHTS_FILE) as draft:
        model.save_weights(draft)


def train(
    preset: Preset, checkpoints: Path, seed: int = 0, scale: float = 1.0, start: Path | None = None
) -> AllocationModel:
    """Return the preset's model, trained by its recipe. Seeds Keras's global generator.

    Args:
        checkpoints: A folder that gets the latest weights as training goes, and the last ones.
        scale: Multiplies the steps of every phase.
        start: A weights file to go on from, instead of random weights.
    """
    keras.utils.set_random_seed(seed)
    rng = np.random.default_rng(seed)
    model = preset.build()
    if start is not None:
        model.load_weights(start)
    for number, phase in enumerate(preset.phases, start=1):
        title, steps = f"{preset.name}, phase {number}", math.ceil(scale * phase.steps)
        bar, recent = tqdm(phase.run(model, rng, scale), title, steps, mininterval=10), []
        for loss in bar:
            if not math.isfinite(loss):
                raise FloatingPointError(f"{title} diverged; see the checkpoint in {checkpoints}.")
            recent.append(loss)
            if len(recent) == _CHECKPOINT_STEPS:
                bar.set_postfix(loss=f"{np.mean(recent):.5f}", refresh=False)
                save_weights(model, checkpoints)
                recent.clear()
        save_weights(model, checkpoints)
    return model
