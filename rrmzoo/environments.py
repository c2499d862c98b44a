"""Paper 1's decision processes as Gymnasium environments. They need `rrmzoo[gym]`."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rrmzoo.processes import LARGEST_STATE, LEVELS, SWEEPS, IncrementProcess, LevelProcess, Process
from solvers.errors import InputError
from solvers.problems import Interference, Problem, SingleLink
from solvers.registry import require
from solvers.scope import Scope

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "the environments need Gymnasium: pip install 'rrmzoo[gym]'.", name="gymnasium"
    ) from error

State: TypeAlias = NDArray[np.float32]


class _ProcessEnv(gymnasium.Env):
    """An episode allocates one sample. `info` has its `sample`, `power` in watts and `sum_rate`.

    `reset()` moves on to the next sample, and after the last to the first. `reset(seed=...)` jumps
    to a random one and `reset(options={"sample": n})` to a given one; both start from zero power.
    """

    def __init__(self, problem: Problem, process: Callable[..., Process], carried: bool) -> None:
        self.problem, self.carried = problem, carried
        self._make = process
        self._sample = -1
        self._process = process(problem[:1].form())
        self._power = self._process.start
        self._step: int | None = None
        self.action_space = gymnasium.spaces.Discrete(self._process.actions)
        shape = self._process.observe(self._power, 0).shape[1:]
        self.observation_space = gymnasium.spaces.Box(0.0, LARGEST_STATE, shape, np.float32)

    def _report(self, step: int) -> tuple[State, dict[str, Any]]:
        self._step = step
        sample = self.problem[self._sample]
        power = sample.to_watts(self._process.allocation(self._power))[0]
        info = {"sample": self._sample, "power": power, "sum_rate": float(sample.sum_rate(power))}
        return self._process.observe(self._power, step)[0].astype(np.float32), info

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[State, dict[str, Any]]:
        super().reset(seed=seed)
        samples, start = len(self.problem), None
        if options and "sample" in options:
            if options["sample"] not in range(samples):
                raise InputError(f"sample must be 0 to {samples - 1}, not {options['sample']!r}.")
            self._sample = int(options["sample"])
        elif seed is not None:
            self._sample = int(self.np_random.integers(samples))
        else:
            self._sample = (self._sample + 1) % samples
            if self.carried and self._step == self._process.steps:
                start = self._process.allocation(self._power)
        self._process = self._make(self.problem[self._sample].form(), start)
        self._power = self._process.start
        return self._report(0)

    def step(self, action: int) -> tuple[State, float, bool, bool, dict[str, Any]]:
        process, before = self._process, self._power
        if self._step is None or self._step == process.steps:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset first.")
        if not self.action_space.contains(action):
            raise InputError(f"action must be 0 to {process.actions - 1}, not {action!r}.")
        self._power = process.act(before, self._step, np.eye(1, process.actions, int(action)))
        state, info = self._report(self._step + 1)
        reward = float(process.reward(before, self._power)[0])
        return state, reward, self._step == process.steps, False, info


class PowerLevelEnv(_ProcessEnv):
    """Interfering links pick power levels in turn; see `rrmzoo.processes.LevelProcess`.

    Args:
        carried: Start an episode from the powers of the one before, instead of from zero.
    """

    def __init__(
        self,
        problem: Interference,
        carried: bool = False,
        levels: int = LEVELS,
        sweeps: int = SWEEPS,
    ) -> None:
        require(type(self).__name__, problem, Scope(Interference))
        super().__init__(problem, partial(LevelProcess, levels=levels, sweeps=sweeps), carried)


class PowerIncrementEnv(_ProcessEnv):
    """An OFDM link spends its budget in steps of δ; see `rrmzoo.processes.IncrementProcess`.

    Args:
        carried: Start an episode from half the powers of the one before, instead of from zero.
    """

    def __init__(
        self, problem: SingleLink, carried: bool = False, increments: int | None = None
    ) -> None:
        require(type(self).__name__, problem, Scope(SingleLink))
        super().__init__(problem, partial(IncrementProcess, increments=increments), carried)
