"""An Interference batch in float32, laid out so that a kernel reads it sixteen values at a time.

The layout is made straight from the gains, and is never larger than they are in float64.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.problems import Interference
from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, aligned_zeros, load, padded, store, where
from solvers.support.parallel import stop_flag

HEARD, CAUSED = range(2)
NEGLIGIBLE = 1e-30
"""An SNR below this is taken as zero, well before float32 turns it into a slow denormal."""


class Links(NamedTuple):
    """What the weighted sum rate depends on, unchecked and uncopied.

    `gain` is [sample, receiver, transmitter]. The others broadcast to (S, K).
    """

    gain: FloatArray
    noise: FloatArray | float = 1.0
    max_power: FloatArray | float = 1.0
    weights: FloatArray | float = 1.0

    @classmethod
    def of(cls, problem: Interference) -> Self:
        """Return a view of a problem."""
        fields = problem.fields()
        return cls(**{name: fields[name] for name in cls._fields if name in fields})

    def each(self, values: NDArray | float) -> FloatArray:
        """Return `values` as a contiguous array (S, K)."""
        return np.full(self.gain.shape[:2], values, dtype=np.float64)

    def channel(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return `gain`, `noise` and `max_power` as kernels take them."""
        gain = np.ascontiguousarray(self.gain, dtype=np.float64).view()
        gain.flags.writeable = False  # as a problem's is, so that one compiled version serves both
        return gain, self.each(self.noise), self.each(self.max_power)

    def direct(self) -> FloatArray:
        """Return each link's own SNR at full power, shape (S, K)."""
        return np.diagonal(self.gain, axis1=1, axis2=2) / self.noise * self.max_power


class Tiles(NamedTuple):
    """Blocks that a kernel solves one at a time. Padding is zero, which makes it a dead link.

    Attributes:
        cross: The SNRs between different links, shape (blocks, sides, tiles, links, WIDTH).
        direct: Each link's own SNR, shape (blocks, tiles · WIDTH).
        weights: Shaped like `direct`, and scaled so that each sample's largest is 1.
    """

    cross: NDArray[np.float32]
    direct: NDArray[np.float32]
    weights: NDArray[np.float32]


def weight_scale(weights: FloatArray) -> FloatArray:
    """Return what each sample's weights (S, K) are divided by, shape (S, 1)."""
    return np.maximum(weights.max(axis=1, keepdims=True), np.finfo(np.float64).tiny)


@kernel
def _fill_by_link(
    gain: NDArray, noise: NDArray, max_power: NDArray, row: NDArray, cross: NDArray, stop: NDArray
) -> None:
    samples, links, _ = gain.shape
    for sample in range(samples):
        for rx in range(links):
            if stop[0]:
                return
            for tx in range(links):
                row[tx] = gain[sample, rx, tx] / noise[sample, rx] * max_power[sample, tx]
            row[rx] = 0
            for tile in range(cross.shape[2]):
                heard = load(row, (tile * WIDTH,))
                heard = where(heard > NEGLIGIBLE, heard, 0)
                store(row, (tile * WIDTH,), heard)
                store(cross, (sample, HEARD, tile, rx, 0), heard)
            for tx in range(links):
                cross[sample, CAUSED, rx // WIDTH, tx, rx % WIDTH] = row[tx]


@kernel
def _fill_by_sample(gain: NDArray, noise: NDArray, max_power: NDArray, cross: NDArray) -> None:
    samples, links, _ = gain.shape
    for sample in range(samples):
        for rx in range(links):
            for tx in range(links):
                heard = gain[sample, rx, tx] / noise[sample, rx] * max_power[sample, tx]
                cross[sample // WIDTH, 0, rx, tx, sample % WIDTH] = heard * (heard > NEGLIGIBLE)
            cross[sample // WIDTH, 0, rx, rx, sample % WIDTH] = 0


class ByLink:
    """A block is one sample, and a lane is a link.

    For the sixteen links of a tile, `cross[block, HEARD, tile, k]` holds what link k hears from
    them, and `cross[block, CAUSED, tile, k]` what they hear from link k.

    Attributes:
        weight_scale: What each sample's weights are divided by, shape (S, 1).
    """

    def __init__(self, links: Links) -> None:
        self.samples, self.links, _ = links.gain.shape
        direct, weights = links.direct(), links.each(links.weights)
        self.weight_scale = weight_scale(weights)
        self.tiles = Tiles(
            self._cross(links),
            self.pack(direct * (direct > NEGLIGIBLE)),
            self.pack(weights / self.weight_scale),
        )

    def pack(self, values: NDArray | float) -> NDArray[np.float32]:
        """Lay out one value a link."""
        packed = aligned_zeros(self.samples, padded(self.links))
        packed[:, : self.links] = values
        return packed

    def unpack(self, packed: NDArray) -> NDArray:
        """Undo `pack`."""
        return packed[:, : self.links]

    def _cross(self, links: Links) -> NDArray[np.float32]:
        cross = aligned_zeros(self.samples, 2, padded(self.links) // WIDTH, self.links, WIDTH)
        _fill_by_link(*links.channel(), aligned_zeros(padded(self.links)), cross, stop_flag())
        return cross


class BySample(ByLink):
    """A block is sixteen samples, and a lane is a sample: `cross[block, 0, rx, tx]`."""

    def pack(self, values: NDArray | float) -> NDArray[np.float32]:
        rows = np.zeros((padded(self.samples), self.links), dtype=np.float32)
        rows[: self.samples] = values
        return rows.reshape(-1, WIDTH, self.links).mT.copy().reshape(-1, self.links * WIDTH)

    def unpack(self, packed: NDArray) -> NDArray:
        return packed.reshape(-1, self.links, WIDTH).mT.reshape(-1, self.links)[: self.samples]

    def _cross(self, links: Links) -> NDArray[np.float32]:
        cross = aligned_zeros(padded(self.samples) // WIDTH, 1, self.links, self.links, WIDTH)
        _fill_by_sample(*links.channel(), cross)
        return cross
