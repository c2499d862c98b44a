"""Paper 1's convolutional network for several OFDM cells (section V-D)."""

from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from rrmzoo.models.allocation_model import AllocationModel, Batch
from rrmzoo.models.parts import dense
from rrmzoo.models.parts.blocks import top_rows
from solvers.arrays import Tensor, positions
from solvers.problems import MultiCell
from solvers.problems.multi_cell import MultiCellForm
from solvers.support.options import check_counts, checked_choice

_OVERSPENDING = 0.005
_PAST_ANY_MARGIN = 1000.0


class Orders(NamedTuple):
    """Permutation matrices, each of shape (S, place, index)."""

    stations: Tensor
    users: Tensor
    subcarriers: Tensor


def _level(snr: Tensor) -> Tensor:
    """Return ln(1 + SNR at equal power)."""
    return ops.log(1.0 + snr * (1.0 / snr.shape[-1]))


def _orders(form: MultiCellForm) -> Orders:
    """Rank stations, and users within each, by how far signal exceeds interference.

    Subcarriers are ranked by how much better the first station uses them than the others do.
    """
    _, users, stations, subcarriers = form.snr.shape
    own = _level(form.direct)
    margin = ops.mean(own - _level(ops.sum(form.cross, axis=2)), axis=-1, keepdims=True)
    station_scores = ops.sum(form.airtime * margin, axis=1)
    by_station = top_rows(station_scores, stations)
    places = ops.sum(by_station * ops.expand_dims(positions(ops, station_scores), -1), axis=1)
    cell = ops.sum(form.member * ops.expand_dims(places, 1), axis=-1)
    lead = ops.sum(form.airtime * (stations * by_station[:, :1] - 1.0), axis=-1, keepdims=True)
    return Orders(
        by_station,
        top_rows(margin[:, :, 0] - _PAST_ANY_MARGIN * cell, users),
        top_rows(ops.sum(lead * own, axis=1), subcarriers),
    )


def _reordered(values: Tensor, order: Tensor, axis: int) -> Tensor:
    """Return `values` (S, ., ., .) with one axis in the order of a permutation matrix."""
    swap = [0, 1, 2, 3]
    swap[1], swap[axis] = axis, 1
    values = ops.transpose(values, swap)
    _, count, rows, columns = values.shape
    moved = ops.matmul(order, ops.reshape(values, (-1, count, rows * columns)))
    return ops.transpose(ops.reshape(moved, (-1, count, rows, columns)), swap)


@keras.saving.register_keras_serializable("rrmzoo")
class MultiCellCNN(AllocationModel):
    """Convolutions over a B × U × (N + 1) image: the gains, and then who serves whom.

    The paper leaves the head open: here it is one dense layer to the U × N powers. Untrained,
    the network gives equal power.

    Args:
        depth: Convolutions, each followed by a ReLU.
        width: Filters in each. Without it, N.
        kernel: Their extent in stations and users.
        scale: The input: "log" for SNRs in dB, or "linear" for gains over the sample's mean.
        head: The output, in units of an equal share: "exponential", or "leaky_relu" as in the
            paper's other networks.
        sort: Present stations, users and subcarriers ranked by their gains, which makes their
            given order irrelevant.
    """

    PROBLEM = MultiCell
    OBJECTIVES = ("rate",)
    KEYWORDS = ()

    def __init__(
        self,
        stations: int = 2,
        users: int = 4,
        subcarriers: int = 16,
        depth: int = 4,
        width: int | None = None,
        kernel: tuple[int, int] = (2, 3),
        scale: str = "log",
        head: str = "exponential",
        sort: bool = False,
        **kwargs: Any,
    ) -> None:
        width = subcarriers if width is None else width
        check_counts(stations=stations, users=users, subcarriers=subcarriers)
        check_counts(depth=depth, width=width, kernel=min(kernel))
        super().__init__(sizes=(users, stations, subcarriers), **kwargs)
        self.scale = checked_choice("scale", scale, dense.SCALES)
        self.head = checked_choice("head", head, ("exponential", "leaky_relu"))
        self.sort = sort
        self.convolutions = [
            keras.layers.Conv2D(
                width,
                kernel,
                padding="same",
                data_format="channels_last",
                activation="relu",
                kernel_initializer="he_uniform",
            )
            for _ in range(depth)
        ]
        self.flatten = keras.layers.Flatten("channels_last")
        self.last = dense.DenseStack((), users * subcarriers)
        self.build()

    def _image(self, form: MultiCellForm, orders: Orders | None) -> Tensor:
        """Return what the first convolution reads, shape (S, B, U, N + 1)."""
        if self.scale == "linear":
            level = dense.over_mean(form.snr, (1, 2, 3))
        else:
            level = 0.3 * _level(form.snr) - 1.0
        if orders is not None:
            level = _reordered(level, orders.subcarriers, 3)
        image = ops.concatenate([level, 3.0 * ops.expand_dims(form.member, -1)], axis=-1)
        if orders is not None:
            image = _reordered(_reordered(image, orders.users, 1), orders.stations, 2)
        return ops.transpose(image, (0, 2, 1, 3))

    def propose(self, x: Tensor, training: bool = False) -> Tensor:
        form = self.form(x)
        _, users, _, subcarriers = form.snr.shape
        orders = _orders(form) if self.sort else None
        image = self._image(form, orders)
        for convolve in self.convolutions:
            image = convolve(image)
        output = ops.reshape(self.last(self.flatten(image)), (-1, users, subcarriers))
        if orders is not None:
            output = ops.matmul(ops.transpose(orders.users, (0, 2, 1)), output)
            output = ops.matmul(output, orders.subcarriers)
        if self.head == "exponential":
            return ops.exp(ops.clip(output, -30.0, 20.0)) / subcarriers
        return dense.leaky(1.0 + output) / subcarriers

    def objective_loss(self, x: Tensor, actual: Any, progress: Tensor) -> Tensor:
        """Add a cost for overspending: far over budget, the projection hides every step back."""
        fraction = self.propose(x)
        excess = ops.log(ops.maximum(actual.spent(ops.relu(fraction)), 1.0))
        rate = dense.over_batch_mean(actual.sum_rate(actual.project(fraction)))
        return _OVERSPENDING * ops.sum(ops.square(excess), axis=-1) - rate

    def augment(self, rng: np.random.Generator, batch: Batch) -> Batch:
        """Reorder the users and the stations, and rotate the subcarriers."""
        if self.sort:
            return batch
        _, users, stations, length = batch["x"].shape
        user, station = rng.permutation(users), rng.permutation(stations)
        band = np.roll(np.arange(length - 1), rng.integers(length - 1))
        return {
            name: array[:, user][..., band]
            if name == "labels"
            else array[:, user][:, :, station][..., [*band, -1]]
            for name, array in batch.items()
        }
