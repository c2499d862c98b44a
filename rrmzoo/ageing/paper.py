"""Paper 1's ageing case: a user who stands still for 5 s and then moves."""

from typing import Any

from rrmzoo.ageing.schemes import Retraining
from rrmzoo.channels.scenarios import generate
from solvers import Problem

STILL_SAMPLES = 5000
PAPER_RETRAINING = Retraining(start=10_000, rounds=4, duration=1000, steps=600, learning_rate=1e-2)
"""From the tenth second, as in the paper, but without labels. The fourteenth is the last."""
STILL_ENVIRONMENT = 1533
"""The one whose only (L, M) pair at k = 1 is the paper's (6, 20)."""
_TRAINING_SAMPLES = 25_000


def paper_trajectory(samples: int = 20_000, seed: int = 0) -> Problem:
    """Return one link of 32 subcarriers: 5,000 samples with (L, M) = (6, 20), then k = 128."""
    options = {"k": 128, "still": STILL_SAMPLES, "environment": STILL_ENVIRONMENT}
    return generate("single-link", samples=samples, seed=seed, **options)


def paper_model(lstm: bool = False, steps: int = 2000, seed: int = 0, **design: str) -> Any:
    """Return a network of three hidden layers that has only known the user standing still.

    It learns from water-filling labels on 20,000 samples. Seeds Keras's global generator.

    Args:
        lstm: Put the paper's LSTM layer in front.
        design: Another `scale` or `head` than the paper's linear gains and leaky ReLU.
    """
    import keras

    from rrmzoo.models import PowerDNN, PowerLSTM
    from rrmzoo.presets.recipes import FIRST_TRAINING_SEED
    from rrmzoo.training.finetuning import finetune

    keras.utils.set_random_seed(seed)
    design = {"scale": "linear", "head": "leaky_relu"} | design
    model = (PowerLSTM if lstm else PowerDNN)(depth=3, width=100, **design)
    options = {"k": 1, "environment": STILL_ENVIRONMENT, "seed": FIRST_TRAINING_SEED + seed}
    still = generate("single-link", samples=_TRAINING_SAMPLES, **options)
    settings: dict[str, Any] = {"labels": "water_filling", "learning_rate": 2e-3, "verbose": False}
    return finetune(model, still, steps=steps, seed=seed, **settings)
