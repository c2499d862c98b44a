"""An Interference batch in float32, laid out so that a kernel reads it sixteen values at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.problems.interference import InterferenceForm
from solvers.support.compiling import kernel
from solvers.support.lanes import WIDTH, aligned_zeros, load, padded, store, where

HEARD, CAUSED = range(2)
NEGLIGIBLE = 1e-30
"""An SNR below this is taken as zero, well before float32 turns it into a slow denormal."""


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


def weight_scale(form: InterferenceForm) -> FloatArray:
    """Return what each sample's weights are divided by, shape (S, 1)."""
    return np.maximum(form.weights.max(axis=1, keepdims=True), np.finfo(np.float64).tiny)


@kernel
def _fill_by_link(snr: NDArray, row: NDArray, cross: NDArray) -> None:
    samples, links, _ = snr.shape
    for sample in range(samples):
        for rx in range(links):
            for tx in range(links):
                row[tx] = snr[sample, rx, tx]
            row[rx] = 0
            for tile in range(cross.shape[2]):
                heard = load(row, (tile * WIDTH,))
                heard = where(heard > NEGLIGIBLE, heard, 0)
                store(row, (tile * WIDTH,), heard)
                store(cross, (sample, HEARD, tile, rx, 0), heard)
            for tx in range(links):
                cross[sample, CAUSED, rx // WIDTH, tx, rx % WIDTH] = row[tx]


@kernel
def _fill_by_sample(snr: NDArray, cross: NDArray) -> None:
    samples, links, _ = snr.shape
    for sample in range(samples):
        for rx in range(links):
            for tx in range(links):
                heard = snr[sample, rx, tx]
                cross[sample // WIDTH, 0, rx, tx, sample % WIDTH] = heard * (heard > NEGLIGIBLE)
            cross[sample // WIDTH, 0, rx, rx, sample % WIDTH] = 0


class ByLink:
    """A block is one sample, and a lane is a link.

    For the sixteen links of a tile, `cross[block, HEARD, tile, k]` holds what link k hears from
    them, and `cross[block, CAUSED, tile, k]` what they hear from link k.
    """

    def __init__(self, samples: int, links: int) -> None:
        self.samples, self.links = samples, links

    def pack(self, values: NDArray | float) -> NDArray[np.float32]:
        """Lay out one value a link."""
        packed = aligned_zeros(self.samples, padded(self.links))
        packed[:, : self.links] = values
        return packed

    def unpack(self, packed: NDArray) -> NDArray:
        """Undo `pack`."""
        return packed[:, : self.links]

    def _cross(self, snr: FloatArray) -> NDArray[np.float32]:
        cross = aligned_zeros(self.samples, 2, padded(self.links) // WIDTH, self.links, WIDTH)
        _fill_by_link(snr, aligned_zeros(padded(self.links)), cross)
        return cross

    def tiles(self, form: InterferenceForm) -> Tiles:
        """Lay out the channels and the weights."""
        direct = np.diagonal(form.snr, axis1=1, axis2=2)
        return Tiles(
            self._cross(np.ascontiguousarray(form.snr)),
            self.pack(direct * (direct > NEGLIGIBLE)),
            self.pack(form.weights / weight_scale(form)),
        )


class BySample(ByLink):
    """A block is sixteen samples, and a lane is a sample: `cross[block, 0, rx, tx]`."""

    def pack(self, values: NDArray | float) -> NDArray[np.float32]:
        rows = np.zeros((padded(self.samples), self.links), dtype=np.float32)
        rows[: self.samples] = values
        return rows.reshape(-1, WIDTH, self.links).mT.copy().reshape(-1, self.links * WIDTH)

    def unpack(self, packed: NDArray) -> NDArray:
        return packed.reshape(-1, self.links, WIDTH).mT.reshape(-1, self.links)[: self.samples]

    def _cross(self, snr: FloatArray) -> NDArray[np.float32]:
        cross = aligned_zeros(padded(self.samples) // WIDTH, 1, self.links, self.links, WIDTH)
        _fill_by_sample(snr, cross)
        return cross
