"""What every model shares: inputs, projection, `allocate`, and losses for plain `fit`."""

import dataclasses
from collections.abc import Iterable
from typing import Any, ClassVar, Self, TypeAlias

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from rrmzoo.channels.snr_range import warn_outside_range
from rrmzoo.losses import FLOOR, objective_cost
from rrmzoo.metrics import shown
from rrmzoo.models.parts.carded_model import CardedModel
from rrmzoo.models.parts.lean import in_use
from rrmzoo.models.parts.precision import float32
from rrmzoo.models.parts.runner import Runner
from solvers.arrays import Namespace, Tensor
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.problems.form import Form
from solvers.problems.objectives import remembered
from solvers.registry import refusal
from solvers.scope import Scope

Batch: TypeAlias = dict[str, NDArray[np.float32]]
"""`x`, the model's inputs; and either `labels` (fractions), `actual` (inputs) or neither."""

_BATCH_VALUES = 2**15
CEILING = 1.0 - 2e-6
"""The share of a budget that a projection spends, leaving room for float32 rounding."""


class AllocationModel(CardedModel):
    """A network that maps a problem's dimensionless form to fractions of the budget.

    A subclass names its `PROBLEM`, writes `propose`, and ends `__init__` with `self.build()`.

    Args:
        sizes: One sample's gain shape, with None for each axis that may have any length.
    """

    PROBLEM: ClassVar[type[Problem]]
    ALSO: ClassVar[tuple[type[Problem], ...]] = ()
    """Further kinds that it serves, whose inputs its own `form` must tell apart."""
    OBJECTIVES: ClassVar[tuple[str, ...] | None] = None
    """The built-in objectives that the class is made for. With None it can learn any, and once
    fine-tuned it serves the one that it has learned."""
    KEYWORDS: ClassVar[tuple[str, ...] | None] = None
    """The further keywords that the class is made for, such as "min_rate"; None likewise."""
    LEAN: ClassVar[bool] = False
    """Whether it also runs, and more quickly, on a form whose `KEYWORDS` are all None."""
    FINETUNE_RATE: ClassVar[float] = 3e-4
    """Adam's learning rate for weights that are already trained."""
    ABLATIONS: ClassVar[dict[str, dict[str, Any]]] = {}
    """Further columns of the card: each one's name, and the attributes that switch a part off."""
    XLA: ClassVar[bool] = True
    """Whether long training gains from compiling with XLA."""
    lookback = 0
    """How many earlier samples the network sees with each one. Keras owns the name `history`."""
    copies = 1
    """How many arrays the size of the gains the network works on at once."""

    def __init__(self, *, sizes: tuple[int | None, ...], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.sizes = tuple(size and int(size) for size in sizes)
        self.runner, self._warned = Runner(self), False

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        """Return the network's fractions of the budget, which may break the constraints."""
        raise NotImplementedError

    def arrange(self, xp: Namespace, packed: Tensor) -> Tensor:
        """Turn a packed form into the network's input. `form` undoes it."""
        return packed

    def form(self, x: Tensor) -> Any:
        """Return the dimensionless problem that the input `x` describes."""
        return self.PROBLEM.FORM.unpack(ops, x, self.OBJECTIVES, in_use(self.KEYWORDS))

    def is_lean(self, keywords: Iterable[str]) -> bool:
        """Return whether problems with only these keywords get the smaller graph."""
        return self.LEAN and set(self.KEYWORDS or ()).isdisjoint(keywords)

    def example(self, free_size: int = 3, kind: type[Problem] | None = None) -> Problem:
        """Return a one-sample problem that fits, with `free_size` along each free axis."""
        problem = (kind or self.PROBLEM).example(tuple(size or free_size for size in self.sizes))
        objectives = self.scope.objectives or [problem.objective.key]
        if problem.objective.key in objectives:
            return problem
        objective = remembered(next(iter(objectives)))
        needs = {"circuit_power": 1.0} if objective.needs_circuit_power else {}
        return problem.replace(objective=objective, **needs)

    def portable(self) -> Self:
        """Return this model in operations that ONNX and LiteRT have."""
        return self

    def build(self, input_shape: object = None) -> None:
        self.propose(ops.convert_to_tensor(self._pack(self.example())))

    @property
    def trainable_scope(self) -> Scope:
        """The problems that the class can be trained for."""
        return Scope(self.PROBLEM, self.OBJECTIVES, self.KEYWORDS, self.sizes, self.ALSO)

    @property
    def scope(self) -> Scope:
        """The problems that these weights serve: those of the class, unless the card has fewer."""
        return dataclasses.replace(self.trainable_scope, **self.card_entry("serves", {}))

    def check(self, problem: Problem, to_train: bool = False) -> None:
        """Raise unless this model serves `problem`, or can be trained for it."""
        scope = self.trainable_scope if to_train else self.scope
        if problem not in scope:
            can_learn = "; or adapt it with rrmzoo.finetune" * (problem in self.trainable_scope)
            resized = problem in dataclasses.replace(scope, sizes=None)
            trained_anew = "; scripts/train.py trains another size" * resized
            raise refusal(self.name, problem, [scope], can_learn + trained_anew)

    def _pack(self, problem: Problem) -> NDArray[np.float32]:
        return self.arrange(np, problem.form().pack().astype(np.float32))

    def inputs_at(self, problem: Problem, rows: slice) -> NDArray[np.float32]:
        """Return the inputs for consecutive samples, each with the history that it has."""
        lead = min(self.lookback, rows.start)
        return self._pack(problem[rows.start - lead : rows.stop])[lead:]

    def inputs_for(self, problem: Problem) -> NDArray[np.float32]:
        """Return the array that `model(x)`, `raw` and `fit` take, always with a sample axis."""
        self.check(problem, to_train=True)
        return np.concatenate([self.inputs_at(problem, rows) for rows in problem.pieces()])

    @float32()
    def __call__(self, *args: Any, **kwargs: Any) -> Tensor:
        return super().__call__(*args, **kwargs)

    @float32()
    def raw(self, x: Tensor, training: bool = False) -> Tensor:
        """Return fractions of the budget before the projection onto the constraints."""
        return self.propose(ops.convert_to_tensor(x, "float32"), training=training)

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return self.form(x).project(self.propose(x, training=training), CEILING, smooth=training)

    def allocate(self, problem: Problem) -> NDArray:
        """Return watts within the power constraints, from the network alone.

        A large batch goes through in pieces. Safe to call from several threads.
        """
        self.check(problem)
        if not self._warned:
            self._warned = warn_outside_range(self.name, self.card_entry("snr_range_db"), problem)
        return problem.as_given(self.runner.powers(problem))

    def batch_size(self, problem: Problem) -> int:
        """Return how many samples like these make a step of fine-tuning."""
        return int(np.clip(_BATCH_VALUES // (self.copies * np.prod(problem.shape[1:])), 1, 256))

    def augment(self, rng: np.random.Generator, batch: Batch) -> Batch:
        """Return a training batch under a symmetry of the problem that the network lacks."""
        return batch

    def objective_loss(self, x: Tensor, actual: Form, progress: Tensor) -> Tensor:
        """Return each sample's loss without labels: by default, `losses.objective_cost`.

        Args:
            x: What the network sees.
            actual: The form that scores its choice; that of `x` unless measurements are stale.
            progress: The share of training that is done, for anything that anneals.
        """
        return objective_cost(actual, self.call(x, training=True))

    def label_loss(self, x: Tensor, labels: Tensor) -> Tensor:
        """Return each sample's squared error against labels, in fractions of the budget.

        It is relative to the labels' mean square, so that its size does not depend on theirs.
        """
        axes = tuple(range(1, len(labels.shape)))
        error = ops.mean(ops.square(self.raw(x, training=True) - labels), axis=axes)
        return error / (ops.mean(ops.square(labels)) + FLOOR)

    @float32()
    def compile(self, optimizer: Any = None, *args: Any, **kwargs: Any) -> None:
        """Compile as Keras does; the optimiser defaults to Adam and the loss to the model's own."""
        optimizer = optimizer or keras.optimizers.Adam(self.FINETUNE_RATE, global_clipnorm=1.0)
        super().compile(optimizer, *args, **kwargs)

    def fit(
        self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any
    ) -> keras.callbacks.History:
        """Train on the objective with `fit(x)`, or on fractions of the budget with `fit(x, y)`."""
        if not self.compiled:
            self.compile()
        on_objective = isinstance(x, np.ndarray) and y is None and self.loss is None
        if on_objective and not np.all(ops.convert_to_numpy(self.form(x[:1]).objective.sense)):
            raise InputError(
                "an array cannot hold your own objective; use rrmzoo.finetune, or "
                "compile(loss=rrmzoo.losses.ObjectiveLoss(problem))."
            )
        return super().fit(x, y, *args, **kwargs)

    @float32()
    def compute_loss(
        self,
        x: Tensor = None,
        y: Tensor = None,
        y_pred: Tensor = None,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """Apply a compiled loss to the unprojected output, or else the model's own loss.

        Without labels, a compiled loss gets the packed form as `y_true`.
        """
        x = ops.convert_to_tensor(x, "float32")
        if self.loss is not None:
            y = self.form(x).pack() if y is None else y
            return super().compute_loss(x, y, self.raw(x, training), sample_weight, training)
        if y is None:
            losses = self.objective_loss(x, self.form(x), 1.0)
        else:
            losses = self.label_loss(x, ops.cast(y, "float32"))
        return ops.mean(losses if sample_weight is None else losses * sample_weight)

    @float32()
    def compute_metrics(
        self, x: Tensor, y: Tensor, y_pred: Tensor, sample_weight: Tensor = None
    ) -> dict[str, Tensor]:
        """Update the compiled metrics, showing those of `rrmzoo.metrics` the channels."""
        x, labels = ops.convert_to_tensor(x, "float32"), None
        if y is not None and len(y.shape) == len(y_pred.shape):
            labels = ops.cast(y, "float32")[..., : ops.shape(y_pred)[-1]]
        with shown(self.form(x), lambda: self.raw(x), labels):
            return super().compute_metrics(x, y, y_pred, sample_weight)


def require_model(name: str, model: object) -> None:
    """Raise unless what was given to `name` is one of these models."""
    if not isinstance(model, AllocationModel):
        raise InputError(f"{name} takes a model, such as rrmzoo.load(name), not {model!r}.")
