"""The preset `dqn_k10`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rrmzoo.presets.preset import Draw, Preset, Trial, scenario
from solvers.problems import Interference

_EPISODES_A_DRAW = 1600
_TOGETHER = 32


@dataclass(frozen=True)
class QLearning:
    """Deep Q-learning on fresh draws, with a learning rate that falls to zero.

    Attributes:
        steps: Episodes. ε falls over the first half of them.
    """

    steps: int
    learning_rate: float
    draw: Draw

    def run(self, model: Any, rng: np.random.Generator, scale: float) -> Iterator[float]:
        """Train `model` in place, and yield the loss after each episode."""
        from rrmzoo.presets.recipes import FIRST_TRAINING_SEED
        from rrmzoo.training.dqn import Agent, Schedule

        total = math.ceil(scale * self.steps)
        schedule = Schedule(decay=math.ceil(total / 2), together=_TOGETHER, updates=4)
        agent = Agent.of(model, schedule, int(rng.integers(2**62)))
        while (left := total - agent.episodes) > 0:
            seed = FIRST_TRAINING_SEED + int(rng.integers(2**62))
            for episode in agent.play(self.draw(min(left, _EPISODES_A_DRAW), seed)):
                agent.learning_rate = self.learning_rate * min(
                    1, 1.5 * (1 - agent.episodes / total)
                )
                yield episode.loss


def preset(links: int = 10, discount: float = 0.5) -> Preset:
    """Return paper 1's DQN for this many links."""
    rayleigh = scenario("rayleigh", links=links)
    others = {
        "Rayleigh 10 dB": scenario("rayleigh", links=links, snr_db=10),
        "ad hoc": scenario("ad-hoc", links=links),
    }
    return Preset(
        name=f"dqn_k{links}",
        summary=f"A deep Q-network that picks the power levels of {links} interfering links",
        source="paper 1, V-C2 b",
        model="PowerDQN",
        config={"links": links, "discount": discount},
        problem=Interference,
        sizes=(links, links),
        training=(
            "Deep Q-learning from rewards alone, on fresh Rayleigh draws at 0 dB: 100 episodes of "
            "warm-up, replay, and ε from 0.8 to 0.01. Each link takes two turns among four levels. "
            "Beyond the paper, the strongest link goes first, the state holds the interference "
            f"that a link would cause, the reward is the rise in sum rate, and Γ is {discount}."
        ),
        snr_range_db=(-7, 4),
        phases=(QLearning(48_000, 2e-3, rayleigh),),
        trials=(
            Trial(f"Rayleigh 0 dB, K = {links}", rayleigh, "wmmse", samples=5000),
            *(Trial(name, draw, "wmmse", left_out=True) for name, draw in others.items()),
        ),
    )


ENTRIES = (preset,)
