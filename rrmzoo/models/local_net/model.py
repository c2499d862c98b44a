"""Power control from local information."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import keras
import numpy as np
from keras import ops

from rrmzoo.losses import objective_cost
from rrmzoo.models.allocation_model import AllocationModel
from rrmzoo.models.local_net.knowledge import MESSAGE, Link
from rrmzoo.models.local_net.neighbours import (
    Neighbours,
    dense_neighbours,
    listed_neighbours,
    traced_neighbours,
)
from rrmzoo.models.local_net.step import STAGES, Decision, LinkStep
from solvers.arrays import Namespace, Tensor, positions
from solvers.problems import Interference, Problem, SparseInterference
from solvers.problems.sparse_interference import SparseForm, batch_rows
from solvers.support.options import check_counts, checked_count

_LINKS_A_BATCH = 512
_LINKS_A_PART = 4096
_GOLDEN = (5**0.5 - 1) / 2
"""Its multiples spread evenly between whole numbers, so they serve as lots."""
_EARLY_WEIGHT = 0.05


@keras.saving.register_keras_serializable("rrmzoo")
class LocalNet(AllocationModel):
    """Each link sets its power from its own gains and measurements and its neighbours' messages.

    All links start at full power. In each of `exchanges` + 1 steps a receiver measures its
    interference, and its link runs `LinkStep`. Before every step but the first, each link sends
    its last message and that measurement to those that listen to it.

    Args:
        neighbours: How many others a link listens to: those with the largest INR either way.
        exchanges: How many messages a link sends.
        width: The length of a link's state.
    """

    PROBLEM = Interference
    ALSO = (SparseInterference,)
    OBJECTIVES = ("rate",)
    KEYWORDS = ()
    ABLATIONS: ClassVar = {"no exchange": {"exchanges": 0}}

    def __init__(
        self, neighbours: int = 16, exchanges: int = 2, width: int = 24, **kwargs: Any
    ) -> None:
        check_counts(neighbours=neighbours, width=width)
        super().__init__(sizes=(None, None), **kwargs)
        self.neighbours, self.exchanges = int(neighbours), checked_count("exchanges", exchanges, 0)
        self.step, self._loops = LinkStep(width), True
        self.build()

    def varied(self, neighbours: int | None = None, exchanges: int | None = None) -> Self:
        """Return a copy with the same weights and another number of neighbours or exchanges."""
        changes = {"neighbours": neighbours, "exchanges": exchanges}
        given = {name: count for name, count in changes.items() if count is not None}
        copy = self.from_config(self.get_config() | given)
        copy.set_weights(self.get_weights())
        copy.update_card(trials=[])
        return copy

    def portable(self) -> Self:
        """Return a copy that steps all links at once, and so has no loop."""
        copy = self.clone()
        copy._loops = False
        return copy

    def arrange(self, xp: Namespace, packed: Tensor) -> Tensor:
        """Put the chosen `Neighbours` ahead of a sparse form, which is the one with four axes."""
        if len(packed.shape) == 3:
            return packed
        choose = listed_neighbours if xp is np else traced_neighbours
        numbers, heard, caused = choose(SparseForm.unpack(xp, packed), self.neighbours)
        pairs = [xp.stack([side, numbers], axis=-1) for side in (heard, caused)]
        return xp.concatenate([*pairs, packed], axis=2)

    def form(self, x: Tensor) -> Any:
        if len(x.shape) == 3:
            return super().form(x)
        return SparseForm.unpack(ops, x[:, :, 2 * self.neighbours :], self.OBJECTIVES)

    def links(self, x: Tensor) -> tuple[Link, Tensor]:
        """Return what the S·K links know, and where their neighbours are among them (N, S·K)."""
        form, count = self.form(x), self.neighbours
        if len(x.shape) == 3:
            near = dense_neighbours(form, count)
        else:
            near = Neighbours(x[:, :, :count, 1], x[:, :, :count, 0], x[:, :, count : 2 * count, 0])
        turns = _GOLDEN * positions(ops, form.direct)
        own = (ops.reshape(a, (-1,)) for a in (form.direct, form.weights, turns - ops.floor(turns)))
        listed = (near.heard, near.caused, batch_rows(ops, near.numbers))
        *inrs, rows = (ops.transpose(ops.reshape(array, (-1, count))) for array in listed)
        return Link(*own, *inrs), rows

    def decisions(
        self, x: Tensor, exchanges: int, lost: Tensor = None, in_parts: bool = False
    ) -> Iterator[Tensor]:
        """Yield the fractions of the budget (S, K) after 0, 1, ..., `exchanges` exchanges.

        Args:
            lost: The chance that a listener misses a message: a number, or shape (S·K,). The
                same ones are missed in every call.
            in_parts: Whether to step a few thousand links at a time, which saves memory and time.
        """
        form, (link, rows) = self.form(x), self.links(x)
        # Not `zeros`: LiteRT folds a constant into one of no size.
        shape, zero = ops.shape(form.direct), ops.minimum(link.snr, 0.0)
        state, message = (ops.stack([zero] * n) for n in (1 + self.step.width, MESSAGE))
        probe = zero + 1.0
        for number in range(exchanges + 1):
            disturbance = _measured(form, ops.reshape(probe, shape))
            sent = ops.transpose(ops.concatenate([message, ops.expand_dims(disturbance, 0)]))
            arrived = link.heard + link.caused > (0.0 if number else np.inf)
            if lost is not None:
                arrived &= keras.random.uniform(ops.shape(rows), seed=number) >= lost
            # A link whose message does not arrive reads a row of zeros, put ahead of the others.
            senders = (rows + 1) * ops.cast(arrived, "int32")
            step = functools.partial(self._step, number, ops.pad(sent, ((1, 0), (0, 0))))
            arguments = (senders, state, disturbance, *link)
            decided = _by_parts(step, arguments) if in_parts else step(*arguments)
            power, probe, message, state = decided
            yield ops.reshape(power, shape)

    def _step(self, number: int, sent: Tensor, senders: Tensor, *own: Any) -> Decision:
        """Deliver the rows of `sent` that `senders` names, and run step `number`."""
        state, disturbance, *link = own
        inbox = ops.transpose(ops.take(sent, senders, axis=0), (2, 0, 1))
        return self.step.advance(min(number, STAGES - 1), Link(*link), state, disturbance, inbox)

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        in_parts = self._loops and len(x.shape) == 4 and not training
        *_, last = self.decisions(x, self.exchanges, in_parts=in_parts)
        return last

    def batch_size(self, problem: Problem) -> int:
        return int(np.ceil(_LINKS_A_BATCH / problem.shape[1]))

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Train the last decision most, and those after fewer exchanges a little."""
        *earlier, last = (objective_cost(actual, f) for f in self.decisions(x, self.exchanges))
        return last + _EARLY_WEIGHT * sum(earlier)


def _measured(form: Any, fraction: Tensor) -> Tensor:
    """Return the noise plus interference, over noise, at each of the S·K receivers."""
    given = fraction if isinstance(form, SparseForm) else ops.expand_dims(fraction, 1)
    return ops.reshape(form.disturbance(given), (-1,))


def _by_parts(step: Callable[..., Decision], arguments: tuple[Tensor, ...]) -> Iterator[Tensor]:
    """Run `step` on equal parts of the arguments' last axis, and join each of its results."""
    links = ops.shape(arguments[0])[-1]
    parts = (links - 1) // _LINKS_A_PART + 1
    size = (links - 1) // parts + 1

    def part(first: Tensor) -> Decision:
        return step(*(array[..., first : first + size] for array in arguments))

    # The last part ends at the last link, and so may overlap the one before it.
    firsts = ops.minimum(ops.arange(parts, dtype="int32") * size, links - size)
    for found in ops.map(part, firsts):
        joined = ops.reshape(ops.moveaxis(found, 0, -2), (*found.shape[1:-1], -1))
        yield ops.concatenate([joined[..., : links - size], found[-1]], axis=-1)
