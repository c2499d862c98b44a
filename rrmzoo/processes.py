"""Paper 1's two decision processes (IV-B3): an episode allocates one sample, a step at a time.

They are batched and written over an array namespace, so that the Gymnasium environments, the DQN
agent and `PowerDQN`'s graph all play by the same rules. Powers are fractions of the budget.
"""

import functools
from abc import ABC, abstractmethod

import numpy as np

from solvers.arrays import TINY, Tensor, indicator, positions
from solvers.errors import InputError
from solvers.problems.form import Form
from solvers.problems.interference import InterferenceForm
from solvers.support.options import checked_count, optional_count

LEVELS = 4
SWEEPS = 2
INCREMENTS_A_SUBCARRIER = 4
LARGEST_STATE = 100.0
"""No entry of a state is larger, up to the highest SNR that a problem may have."""


class Process(ABC):
    """A batch of episodes. It holds no state of play: each method takes the current powers.

    Attributes:
        start: The powers before the first step.
        steps: The length of an episode.
        actions: How many actions there are.
    """

    form: Form
    start: Tensor
    steps: int
    actions: int

    @abstractmethod
    def observe(self, power: Tensor, step: int) -> Tensor:
        """Return the state before a step, shape (S, features)."""

    @abstractmethod
    def act(self, power: Tensor, step: int, choice: Tensor) -> Tensor:
        """Return the powers after a step; `choice` (S, actions) is one-hot."""

    def allocation(self, power: Tensor) -> Tensor:
        """Return the powers as the problem orders them, which a carried start takes."""
        return power

    def reward(self, before: Tensor, after: Tensor) -> Tensor:
        """Return the rise in sum rate, so that the rewards from zero add up to the sum rate."""
        return self.form.sum_rate(after) - self.form.sum_rate(before)


def strongest_first(form: InterferenceForm) -> Tensor:
    """Return permutation matrices (S, K, K) that sort the links by their weighted rate alone."""
    xp = form.xp
    alone = form.weights * form.capacity(form.direct)
    index = positions(xp, alone)

    def lead(values: Tensor) -> Tensor:
        return xp.sign(xp.expand_dims(values, 1) - xp.expand_dims(values, 2))

    rank = xp.sum(xp.maximum(xp.sign(lead(alone) - 0.5 * lead(index)), 0.0), axis=-1)
    return indicator(xp, xp.expand_dims(index, 2), xp.expand_dims(rank, 1))


@functools.lru_cache(maxsize=64)
def _to_front(link: int, links: int) -> Tensor:
    """Return the matrix that moves a link to the front of each of a state's three runs."""
    return np.kron(np.eye(3), np.eye(links)[:, np.r_[link, :link, link + 1 : links]]).astype("f4")


class LevelProcess(Process):
    """Interfering links take turns, strongest first, and each picks a power level.

    The state has 3·K entries, in three runs that each begin with the acting link: its gain to each
    receiver over that receiver's noise and interference, each link's power, and the weighted rate
    that each link would have at full power. The acting link counts as silent in those, and weights
    are relative to the largest.

    Args:
        start: The allocation to carry on from, instead of zero.
        levels: Evenly spaced power levels, from zero to the budget.
        sweeps: The turns that each link gets.
        order: The result of `strongest_first`, if it is not to come from `form`.
    """

    form: InterferenceForm

    def __init__(
        self,
        form: InterferenceForm,
        start: Tensor = None,
        levels: int = LEVELS,
        sweeps: int = SWEEPS,
        order: Tensor = None,
    ) -> None:
        if checked_count("levels", levels) < 2:
            raise InputError("levels must be at least 2: off and full power.")
        xp, sweeps = form.xp, checked_count("sweeps", sweeps)
        self.order = strongest_first(form) if order is None else order
        snr = xp.matmul(xp.matmul(self.order, form.snr), xp.transpose(self.order, (0, 2, 1)))
        largest = xp.maximum(xp.max(form.weights, axis=-1, keepdims=True), TINY)
        self.form = InterferenceForm(xp, snr, self._sorted(form.weights / largest, form))
        self.start = xp.zeros_like(form.weights) if start is None else self._sorted(start, form)
        self.links = int(form.snr.shape[1])
        self.steps, self.actions = sweeps * self.links, levels
        self._levels = np.linspace(0.0, 1.0, levels, dtype=np.float32)[:, np.newaxis]
        self._turns = np.eye(self.links, dtype=np.float32)

    def _sorted(self, values: Tensor, form: Form) -> Tensor:
        return form.xp.sum(self.order * form.xp.expand_dims(values, 1), axis=-1)

    def observe(self, power: Tensor, step: int) -> Tensor:
        xp, form, link = self.form.xp, self.form, step % self.links
        turn = self._turns[link]
        others = power * (1.0 - turn)
        disturbance = form.disturbance(xp.expand_dims(others, 1))[:, 0]
        reach = form.capacity(form.snr[:, :, link] / disturbance) * (others + turn)
        rates = form.weights * form.capacity(form.direct / disturbance)
        runs = xp.concatenate([reach, power, rates], axis=-1)
        return xp.matmul(runs, _to_front(link, self.links))

    def act(self, power: Tensor, step: int, choice: Tensor) -> Tensor:
        turn = self._turns[step % self.links]
        return power * (1.0 - turn) + self.form.xp.matmul(choice, self._levels * turn)

    def outcomes(self, power: Tensor, step: int) -> Tensor:
        """Return the sum rate that each level would give, shape (S, levels)."""
        turn = self._turns[step % self.links]
        others = self.form.xp.expand_dims(power * (1.0 - turn), 1)
        return self.form.candidate_sum_rates(others + self._levels * turn)

    def allocation(self, power: Tensor) -> Tensor:
        xp = self.form.xp
        return xp.sum(self.order * xp.expand_dims(power, -1), axis=1)


class IncrementProcess(Process):
    """One OFDM link adds δ to the subcarrier that it picks, until the budget is spent.

    The state has 2·N entries: each subcarrier's rate at an equal share of the budget, and its
    power in equal shares, both as log2(1 + x).

    Args:
        start: The allocation to carry on from, instead of zero. It has spent the budget, so half
            of it is kept and the episode is half as long.
        increments: The budget over δ; by default, four a subcarrier.
    """

    def __init__(self, form: Form, start: Tensor = None, increments: int | None = None) -> None:
        self.form, self.actions = form, int(form.snr.shape[-1])
        increments = optional_count("increments", increments)
        increments = increments or INCREMENTS_A_SUBCARRIER * self.actions
        self.delta = 1.0 / increments
        self.steps = increments if start is None else (increments + 1) // 2
        kept = 1.0 - self.steps * self.delta
        self.start = form.xp.zeros_like(form.snr) if start is None else kept * start

    def observe(self, power: Tensor, step: int) -> Tensor:
        both = [self.form.snr / self.actions, power * self.actions]
        return self.form.capacity(self.form.xp.concatenate(both, axis=-1))

    def act(self, power: Tensor, step: int, choice: Tensor) -> Tensor:
        return power + self.delta * choice
