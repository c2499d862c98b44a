"""Paper 1's dual-model scheme (V-A3): one copy serves while another retrains."""

import contextlib
import gc
import logging
import math
import threading
from typing import Self

from numpy.typing import NDArray

from rrmzoo.channels.site import remember_site
from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.training.finetuning import record_outcome
from rrmzoo.training.online.retraining import FEWEST_SAMPLES, Retrainer, solved, trainable
from rrmzoo.training.online.standby import Standby
from rrmzoo.training.online.window import Stretch, Window
from rrmzoo.training.validation import merit
from solvers import InputError, Problem
from solvers.registry import SOLVERS, Allocator, Method, as_allocator
from solvers.support.options import checked_count

_LOG = logging.getLogger("rrmzoo.online")
_POLL_SECONDS = 0.05
_PATIENCE = 5
"""Rounds that do not pay, after which training rests between rounds and waits for new calls."""
_TRIFLE = 5e-4
"""A relative gain that is taken, but does not count as paying."""
_LONGEST_REST_SECONDS = 8
_SCORED_GAINS = 2**15
_SCORED_SAMPLES = 256


class _Stopped(BaseException):
    """Ends a round from within, when the context is left."""


class OnlineAllocator:
    """Answers with one copy of a model while a thread retrains another on recent calls.

    Training runs inside the `with` block. New weights serve only once they are clearly better on
    the newest samples, which are held out. Creating it takes a few seconds, for all the tracing
    that would otherwise stall calls. `model` itself is never changed.

    Args:
        labels: A solver to imitate, or its name. Without one, the objective trains.
        window: How many of the latest samples it keeps, within 64 MiB or 16 samples.
        steps: Gradient steps in a round, after each of which there may be a swap.
        learning_rate: Adam's peak rate in a round, instead of the model's `FINETUNE_RATE`.
        yardstick: The solver that `relative_rate` refers to; None saves its time.

    Attributes:
        rounds: Rounds that have ended, failed ones included.
        swaps: Rounds whose weights went into service.
        relative_rate: The serving weights' objective over the yardstick's, on the newest samples
            of the latest round; None before the first.
        failures: Rounds that raised. Training then restarts from the serving weights.
        error: What the latest of those raised. The logger `rrmzoo.online` reports it too.
    """

    def __init__(
        self,
        model: AllocationModel,
        *,
        labels: Method | None = None,
        window: int = 20_000,
        steps: int = 300,
        learning_rate: float | None = None,
        yardstick: Method | None = "solve",
        seed: int = 0,
    ) -> None:
        if checked_count("window", window) < FEWEST_SAMPLES:
            raise InputError(f"window must be at least {FEWEST_SAMPLES} samples, not {window}.")
        self._stop = threading.Event()
        self._retrainer = Retrainer(model, labels, steps, learning_rate, seed, self._pause)
        example = model.example()
        self._yardstick = None if yardstick is None else as_allocator(yardstick, example)
        for name, solver in SOLVERS.items():  # loads or compiles their kernels
            used = any(given in (name, solver, solver.function) for given in (labels, yardstick))
            if used and example.objective.built_in:
                solver(example)
        self.name = f"online {model.name}"
        self.rounds = self.swaps = self.failures = 0
        self.relative_rate: float | None = None
        self.error: Exception | None = None
        self._standby = Standby(model)
        self._window = Window(window)
        self._adapted: tuple[Problem, dict[str, float]] | None = None
        self._latest: Problem | None = None
        self._starved = False
        self._round_ended = threading.Condition()
        self._thread: threading.Thread | None = None
        gc.collect()  # tracing has made a full pass due, and a call would pay for it

    def __enter__(self) -> Self:
        if self._thread is not None:
            raise RuntimeError("this OnlineAllocator is already running; enter it only once.")
        self._stop.clear()
        self._thread = threading.Thread(target=self._train, name="rrmzoo-online", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        if self._thread is not None:
            self._thread.join()
        self._thread = None

    def __repr__(self) -> str:
        rate = "unknown" if self.relative_rate is None else f"{self.relative_rate:.1%}"
        counts = f"{self.swaps} swaps and {self.failures} failures in {self.rounds} rounds"
        return f"<{self.name}: relative rate {rate}, {counts}>"

    def allocate(self, problem: Problem) -> NDArray:
        """Return the allocation of the serving weights, and keep the samples to train on.

        Safe to call from several threads. For a model that looks back, calls are one stream in
        time order, so a sample follows those of the call before.
        """
        with self._standby.serving() as model:
            model.check(problem)
            whole = self._window.continued(problem, model.lookback) if model.lookback else problem
            power = model.runner.powers(whole, start=len(whole) - len(problem))
        self._window.add(problem)
        return problem.as_given(power)

    def snapshot(self) -> AllocationModel:
        """Return an independent model with the serving weights, to save or export."""
        with self._standby.serving() as model:
            copy = model.clone()
        if self._adapted is not None:
            record_outcome(copy, *self._adapted)
        if self._latest is not None:
            remember_site(copy, self._latest)
        return copy

    def wait(self, rounds: int, timeout: float = 60.0) -> bool:
        """Wait until `rounds` rounds have ended in all; return False if `timeout` seconds pass."""
        with self._round_ended:
            return self._round_ended.wait_for(lambda: self.rounds >= rounds, timeout)

    def _pause(self, seconds: float = 0.0) -> None:
        if self._stop.wait(seconds):
            raise _Stopped

    def _train(self) -> None:
        """Run rounds while they pay; when they do not, only on new samples and ever more rarely."""
        fruitless = used = 0
        eager = False
        with contextlib.suppress(_Stopped):
            while True:
                self._pause(min(max(_POLL_SECONDS, fruitless - _PATIENCE), _LONGEST_REST_SECONDS))
                if not eager and self._window.added == used:
                    continue
                used, eager, paid = self._window.added, False, False
                try:
                    if not (stretches := list(filter(trainable, self._window.stretches()))):
                        self._report_starving()
                        continue
                    paid = self._round(stretches)
                    eager = paid or fruitless < _PATIENCE
                except Exception as error:
                    self._recover(error)
                fruitless = 0 if paid else fruitless + 1
                with self._round_ended:
                    self.rounds += 1
                    self._round_ended.notify_all()

    def _report_starving(self) -> None:
        """Say so, once, if the window is full and still has nothing to train on."""
        if self._window.added >= 2 * len(self._window) and not self._starved:
            self._starved = True
            _LOG.warning(
                "%s cannot retrain: its window holds too few samples of any one size.", self.name
            )

    def _recover(self, error: Exception) -> None:
        if repr(error) != repr(self.error):
            _LOG.error("%s: retraining failed, and serving goes on", self.name, exc_info=error)
        self.error, self.failures = error, self.failures + 1
        with self._standby.serving() as model:
            self._retrainer.restart(model)

    def _round(self, stretches: list[Stretch]) -> bool:
        """Train, swap if that is better, and return whether the gain was worth the time."""
        with self._standby.serving() as model:
            verdict = self._retrainer.round(stretches, model)
        latest = self._latest = stretches[-1].problem
        if verdict.better:
            self._standby.swap(self._retrainer.student)
            self.swaps += 1
            outcome = {"swaps": self.swaps, "before": verdict.before, "after": verdict.after}
            self._adapted = latest, outcome
        if self._yardstick is not None:
            self.relative_rate = self._relative(latest, self._yardstick)
        return verdict.better and not math.isclose(verdict.after, verdict.before, rel_tol=_TRIFLE)

    def _relative(self, latest: Problem, yardstick: Allocator) -> float | None:
        count = min(_SCORED_SAMPLES, _SCORED_GAINS // math.prod(latest.shape[1:]))
        first = max(self._retrainer.training_count(latest), len(latest) - max(1, count))
        best = merit(latest[first:], solved(yardstick, latest[first:], self._pause))
        with self._standby.serving() as model:
            return (
                merit(latest[first:], model.runner.powers(latest, first)) / best if best else None
            )
