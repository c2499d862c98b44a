"""Deep Q-learning as in paper 1, IV-B4: warm-up, exploration, replay and prediction."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from keras import ops
from numpy.typing import NDArray

from rrmzoo.models.parts.dense import DenseStack
from rrmzoo.models.power_dqn import PowerDQN
from rrmzoo.processes import Process
from rrmzoo.training.learner import Learner
from rrmzoo.training.replay import Replay
from solvers.arrays import FloatArray, Tensor
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.support.options import check_counts


@dataclass(frozen=True)
class Schedule:
    """How an agent explores and learns.

    Attributes:
        warm_up: Episodes at the start that act at random and only fill the replay memory.
        decay: Episodes after those, over which ε falls linearly from the first value to the last.
        carried: Start an episode from the powers of the one before, instead of from zero.
        together: Episodes that are played side by side, on the same weights. More are quicker.
        updates: Gradient steps after each such group.
        memory: The steps that the replay memory holds.
    """

    warm_up: int = 100
    decay: int = 1000
    first_epsilon: float = 0.8
    last_epsilon: float = 0.01
    carried: bool = False
    together: int = 1
    updates: int = 1
    batch_size: int = 256
    memory: int = 100_000
    learning_rate: float = 1e-3

    def __post_init__(self) -> None:
        counts = ("decay", "together", "updates", "batch_size", "memory")
        check_counts(**{name: getattr(self, name) for name in counts})
        if not 0 <= self.last_epsilon <= self.first_epsilon <= 1:
            raise InputError("ε must fall from first_epsilon to last_epsilon, within 0 to 1.")

    def epsilon(self, episode: int) -> float:
        """Return the chance of a random action in an episode, counted from 0."""
        if episode < self.warm_up:
            return 1.0
        ends = (self.first_epsilon, self.last_epsilon)
        return float(np.interp(episode - self.warm_up, (0, self.decay), ends))


@dataclass(frozen=True)
class Episode:
    """One sample, played once to learn and once to predict, both before learning from it.

    Attributes:
        reward: The sum rate that the exploring policy reached.
        power: The prediction in watts: what the policy reached with ε = 0.
        rate: The prediction's sum rate.
        loss: The latest gradient step's loss; 0 before the first.
    """

    epsilon: float
    reward: float
    power: FloatArray
    rate: float
    loss: float


def _values(weights: list[NDArray], state: NDArray) -> NDArray:
    """Run a `DenseStack` in NumPy, since a call into Keras costs more than a whole episode."""
    values = state.astype(np.float32)
    for kernel, bias in zip(weights[:-2:2], weights[1:-2:2], strict=True):
        values = np.maximum(values @ kernel + bias, 0.0)
    return values @ weights[-2] + weights[-1]


def _value_error(network: DenseStack, batch: dict[str, Tensor]) -> Tensor:
    return ops.square(ops.sum(network(batch["x"]) * batch["choice"], axis=-1) - batch["target"])


class Agent:
    """Trains a value network in place from rewards alone, and predicts meanwhile.

    Args:
        network: From a state to each action's value.
        process: Takes a form and the allocation to start from, as `IncrementProcess` does.
        discount: Γ, the weight of the next state's value.

    Attributes:
        episodes: How many it has played.
        learning_rate: Adam's rate, which may be changed as training goes.
    """

    def __init__(
        self,
        network: DenseStack,
        process: Callable[[Any, Tensor], Process],
        discount: float,
        schedule: Schedule | None = None,
        seed: int = 0,
    ) -> None:
        self.network, self.process, self.discount = network, process, discount
        self.schedule = schedule or Schedule()
        self.learning_rate = self.schedule.learning_rate
        self.episodes = 0
        self._rng = np.random.default_rng(seed)
        self._replay = Replay(self.schedule.memory)
        self._learner: Learner | None = None
        self._carried: FloatArray | None = None
        self._loss = 0.0

    @classmethod
    def of(cls, model: PowerDQN, schedule: Schedule | None = None, seed: int = 0) -> Self:
        """Return an agent that trains `model` in place."""
        return cls(model.values, model.process, model.discount, schedule, seed)

    def play(self, problem: Problem) -> Iterator[Episode]:
        """Yield an episode for each sample, in order. A later call goes on from this one."""
        self._prepare(self.process(problem[:1].form(), None))
        for rows in problem.pieces(self.schedule.together):
            count = rows.stop - rows.start
            epsilon = [self.schedule.epsilon(self.episodes + offset) for offset in range(count)]
            twice = problem[np.r_[rows, rows]]
            weights = self.network.get_weights()
            power = twice.to_watts(self._episodes(twice, weights, np.r_[epsilon, [0.0] * count]))
            self.episodes += count
            if self.episodes > self.schedule.warm_up:
                for _ in range(self.schedule.updates):
                    self._update(weights)
            reward, rate = twice.sum_rate(power).reshape(2, count).tolist()
            for outcome in zip(epsilon, reward, power[count:], rate, strict=True):
                yield Episode(*outcome, self._loss)

    def _prepare(self, process: Process) -> None:
        state = process.observe(process.start, 0).astype(np.float32)
        if not self.network.weights:
            self.network(state)
        kernels = self.network.weights[::2]
        if (kernels[0].shape[0], kernels[-1].shape[1]) != (state.shape[1], process.actions):
            raise InputError(
                f"this problem has states of {state.shape[1]} values and {process.actions} "
                "actions, which the network does not fit; build one for its size."
            )
        self._learner = self._learner or Learner(self.network, _value_error)

    def _episodes(self, twice: Problem, weights: list[NDArray], epsilon: FloatArray) -> FloatArray:
        """Play each sample, remember the first half's steps, and return the allocations."""
        count = len(twice) // 2
        start = None if self._carried is None else self._carried.repeat(count, axis=0)
        process = self.process(twice.form(), start)
        power, choices = process.start, np.eye(process.actions, dtype=np.float32)
        state, steps = process.observe(power, 0), []
        for step in range(process.steps):
            explores = self._rng.random(len(twice)) < epsilon
            at_random = self._rng.integers(process.actions, size=len(twice))
            choice = choices[np.where(explores, at_random, _values(weights, state).argmax(axis=-1))]
            after = process.act(power, step, choice)
            following = process.observe(after, step + 1)
            goes_on = np.full(len(twice), step + 1 < process.steps)
            steps.append((state, choice, process.reward(power, after), following, goes_on))
            power, state = after, following
        columns = (np.stack(column)[:, :count] for column in zip(*steps, strict=True))
        self._replay.add(*map(np.concatenate, columns))
        allocation = process.allocation(power)
        if self.schedule.carried:
            self._carried = allocation[[count - 1, -1]]
        return allocation

    def _update(self, weights: list[NDArray]) -> None:
        """Take a step of equation 14 on remembered steps, with `weights` in the target."""
        assert self._learner is not None
        state, choice, reward, following, goes_on = self._replay.sample(
            self._rng, self.schedule.batch_size
        )
        target = reward + self.discount * goes_on * _values(weights, following).max(axis=-1)
        batch = {"x": state, "choice": choice, "target": target}
        self._loss = self._learner.step(batch, self.learning_rate)
