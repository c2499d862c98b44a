"""What describes a preset: its model, its recipe and the trials on its card.

Nothing here imports Keras, so a preset names its model class and hands losses over as functions.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np

from rrmzoo.channels.scenarios import generate
from solvers.problems import Problem
from solvers.registry import Allocator
from solvers.scope import Scope

Draw: TypeAlias = Callable[[int, int], Any]
"""Takes a number of samples and a seed, and gives a problem. In a `Phase` it may give a list of
problems of one size, which every batch then mixes."""

WEIGHTS_FILE = "model.weights.h5"
CARD_FILE = "card.json"


def scenario(name: str, **options: Any) -> Draw:
    """Return the draw of a scenario with fixed options."""
    return lambda samples, seed: generate(name, samples=samples, seed=seed, **options)


class Training(Protocol):
    """A stretch of a recipe: a `Phase`, or any other way to train."""

    @property
    def steps(self) -> int:
        """How many losses `run` yields at a scale of 1."""

    def run(self, model: Any, rng: np.random.Generator, scale: float) -> Iterator[float]:
        """Train `model` in place for `scale` times `steps`, and yield each step's loss."""


@dataclass(frozen=True)
class Phase:
    """A stretch of training on fresh draws, with a learning rate that falls to zero.

    Attributes:
        draws: Taken in turn, each with the batch size that it is cut into.
        labels: The solver whose powers are the labels; without one, training is on the objective.
        loss: A `rrmzoo.training.learner.BatchLoss` to use instead of the model's own.
        batches_a_draw: How many batches each call of a draw supplies.
    """

    steps: int
    learning_rate: float
    draws: tuple[tuple[Draw, int], ...]
    labels: Allocator | None = None
    loss: Callable[..., Any] | None = None
    batches_a_draw: int = 50

    def run(self, model: Any, rng: np.random.Generator, scale: float) -> Iterator[float]:
        """Train `model` in place for `scale` times `steps`, and yield each step's loss."""
        from rrmzoo.presets.recipes import run_phase

        return run_phase(self, model, rng, scale)


@dataclass(frozen=True)
class Trial:
    """A family of channels on which a card scores the model and the baselines.

    Attributes:
        yardstick: The solver to which the scores are relative.
        left_out: Whether training never saw channels of this family.
    """

    name: str
    draw: Draw
    yardstick: str = "solve"
    samples: int = 2000
    left_out: bool = False


@dataclass(frozen=True)
class Preset:
    """A model class with its arguments, its recipe and its trials.

    Attributes:
        model: The class's name in `rrmzoo.models`.
        config: The class's arguments.
        sizes: One sample's gain shape, with None for each axis that may have any length.
        training: How it is trained, in a few sentences, and where that goes beyond its source.
        snr_range_db: The median SNRs at full budget that its training covers.
        trials: The first one is its scenario, whose limits an export fixes by default.
        objectives: Those that it was trained for, and `keywords` the further keywords.
        also: Further kinds of problem that it serves.
    """

    name: str
    summary: str
    source: str
    model: str
    problem: type[Problem]
    sizes: tuple[int | None, ...]
    training: str
    snr_range_db: tuple[float, float]
    phases: tuple[Training, ...]
    trials: tuple[Trial, ...]
    config: dict[str, Any] = field(default_factory=dict)
    objectives: tuple[str, ...] = ("rate",)
    keywords: tuple[str, ...] = ()
    also: tuple[type[Problem], ...] = ()

    @property
    def scope(self) -> Scope:
        """The problems that it serves."""
        return Scope(self.problem, self.objectives, self.keywords, self.sizes, self.also)

    @property
    def folder(self) -> Path:
        """Where its weights and its card ship."""
        return Path(__file__).parent / "trained" / self.name

    @property
    def trained(self) -> bool:
        """Whether its recipe has been run and shipped."""
        return (self.folder / CARD_FILE).exists()

    def card(self) -> dict[str, Any]:
        """Return the model card that came with its weights."""
        return json.loads((self.folder / CARD_FILE).read_text(encoding="utf-8"))

    def build(self) -> Any:
        """Return its model, untrained."""
        import rrmzoo.models

        model = getattr(rrmzoo.models, self.model)(name=self.name, **self.config)
        model.update_card(serves={"objectives": self.objectives, "keywords": self.keywords})
        return model
