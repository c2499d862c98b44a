"""K links that share one channel, with only the strongest gains to each receiver."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solvers.arrays import Namespace, Tensor
from solvers.errors import InputError
from solvers.problems import neighbour_lists
from solvers.problems.checks import WEIGHTS, Field, numeric
from solvers.problems.form import USER_COLUMNS, Form
from solvers.problems.packing import Column
from solvers.problems.problem import Problem
from solvers.support.options import checked_count

MAX_LINKS = 2**24
"""A network holds a link's number in float32, which is exact up to here."""
NOBODY = -1
"""May stand for a neighbour whose gain is zero."""


def batch_rows(xp: Namespace, neighbours: Tensor) -> Tensor:
    """Return each neighbour's place (S, K, D) among the S·K links of the whole batch."""
    samples, links = xp.shape(neighbours)[0], xp.shape(neighbours)[1]
    first = xp.arange(samples, dtype="int32") * links
    return xp.array(neighbours, dtype="int32") + xp.reshape(first, (-1, 1, 1))


def of_neighbours(xp: Namespace, values: Tensor, rows: Tensor) -> Tensor:
    """Turn the links' `values` (S, K, ...) into those (S, K, D, ...) at `batch_rows`."""
    return xp.take(xp.reshape(values, (-1, *values.shape[2:])), rows, axis=0)


@dataclass
class SparseForm(Form):
    """SINR_k = snr[k, 0]·x_k / (1 + Σ_{d>0} snr[k, d]·x[neighbours[k, d]] + far_snr_k·x̄).

    x are fractions of the budgets, and x̄ is the links' mean power over the largest budget.

    Attributes:
        snr: gain·max_power/noise, shape (S, K, D), as is `neighbours`.
        far_snr: far_gain·(the largest budget)/noise, shape (S, K).
    """

    COLUMNS = (*USER_COLUMNS, Column("far_snr"))

    weights: Tensor = field()
    _: KW_ONLY
    neighbours: Tensor = None
    far_snr: Tensor = 0.0

    @classmethod
    def from_fields(cls, xp: Namespace, fields: dict[str, Any]) -> Self:
        noise, neighbours = fields["noise"], fields["neighbours"]
        snr = fields["gain"] / xp.expand_dims(noise, -1)
        snr *= of_neighbours(xp, fields["max_power"], batch_rows(xp, neighbours))
        terms = {"weights": xp.ones_like(noise)} | cls.user_terms(xp, fields)
        far_snr = fields.get("far_gain", 0.0) / noise * terms["unit"]
        return cls(xp, snr, neighbours=neighbours, far_snr=far_snr, **terms)

    def pack(self) -> Tensor:
        """Return the shape (S, K, D + columns, 2), with each SNR beside its neighbour's number."""
        return Form.pack(replace(self, snr=self.xp.stack([self.snr, self.neighbours], axis=-1)))

    @classmethod
    def unpack(cls, xp: Namespace, packed: Tensor, *served: Any) -> Self:
        paired = super().unpack(xp, packed, *served)
        return replace(paired, snr=paired.snr[..., 0], neighbours=paired.snr[..., 1])

    @cached_property
    def direct(self) -> Tensor:
        """Each link's own SNR, shape (S, K)."""
        return self.snr[:, :, 0]

    @cached_property
    def _interferers(self) -> Tensor:
        return batch_rows(self.xp, self.neighbours[:, :, 1:])

    def cross_matrix(self, dtype: type = np.float64) -> Any:
        """Return NumPy's listed INRs as one SciPy CSR array over the S·K links of the batch."""
        from scipy.sparse import csr_array

        size, inrs = self.direct.size, self.snr[:, :, 1:]
        firsts = np.arange(size + 1, dtype=np.int32) * inrs.shape[-1]
        entries = inrs.astype(dtype).ravel(), self._interferers.ravel(), firsts
        return csr_array(entries, shape=(size, size))

    def far_field(self, fraction: Tensor) -> Tensor:
        """Return the interference, over noise, from the gains that were left out; (S, K)."""
        return self.far_snr * self.xp.mean(self.budget * fraction, axis=-1, keepdims=True)

    def disturbance(self, fraction: Tensor) -> Tensor:
        """Return noise plus interference, over noise, shape (S, K)."""
        heard = self.snr[:, :, 1:] * of_neighbours(self.xp, fraction, self._interferers)
        return 1.0 + self.xp.sum(heard, axis=-1) + self.far_field(fraction)

    def rates(self, fraction: Tensor) -> Tensor:
        return self.capacity(self.direct * fraction / self.disturbance(fraction))


class SparseInterference(Problem[SparseForm]):
    """Choose the powers p ≤ max_power of K links for the largest Σ w·log2(1 + SINR).

    SINR_k = gain[k, 0]·p_k / (noise_k + Σ_{d>0} gain[k, d]·p[neighbours[k, d]] + far_gain_k·p̄),
    where p̄ is the links' mean power. Each keyword is a scalar, (K,) or (S, K).

    Args:
        gain: Linear power gains to each receiver, shape (S, K, D) or (K, D).
        neighbours: The transmitter behind each gain, counted from 0; shaped like `gain`, or
            (K, D) for every sample. Column 0 is the link's own. A shorter list is filled up with
            zero gains, from any link or from −1.
        noise: Noise power at each receiver.
        max_power: Each transmitter's budget, in the unit of `noise`.
        weights: Each link's weight. Without them all are 1.
        far_gain: The sum of the gains to each receiver that are not in its list.
    """

    NAME = "sparse-interference"
    AXES = ("rx", "neighbour")
    FIELDS: ClassVar = {
        "neighbours": Field("gain", dtype=np.int32, like_gain=True),
        "noise": Field("receiver", 1, positive=True),
        "max_power": Field("transmitter", 1),
        "weights": WEIGHTS,
        "far_gain": Field("receiver", 1, neutral=0.0, dimension=(1, -1)),
    }
    FORM = SparseForm

    def __init__(
        self,
        gain: ArrayLike,
        neighbours: ArrayLike,
        *,
        noise: ArrayLike,
        max_power: ArrayLike,
        weights: ArrayLike | None = None,
        far_gain: ArrayLike | None = None,
    ) -> None:
        super().__init__(gain, noise=noise, max_power=max_power, weights=weights, far_gain=far_gain)
        self._take("neighbours", _checked_neighbours(neighbours, self._gain))

    @classmethod
    def from_matrix(cls, gain: Any, keep: int = 32, **keywords: Any) -> Self:
        """Keep each receiver's own gain and its `keep` − 1 strongest interferers at full power.

        Args:
            gain: [receiver, transmitter]: an array (S, K, K) or (K, K), or a SciPy sparse matrix.
            keywords: `noise`, `max_power` and `weights`.
        """
        keep, budgets = checked_count("keep", keep), keywords.get("max_power")
        return cls(**neighbour_lists.from_matrix(gain, keep, budgets)._asdict(), **keywords)

    @classmethod
    def from_positions(
        cls,
        tx: ArrayLike,
        rx: ArrayLike,
        path_gain: Callable[[NDArray], ArrayLike],
        keep: int = 32,
        **keywords: Any,
    ) -> Self:
        """Keep each receiver's own gain and those of its `keep` − 1 nearest other transmitters.

        Args:
            tx: Where the transmitters stand, in metres: shape (K, 2), or (K, 3) with heights.
            rx: The receivers, likewise.
            path_gain: Takes an array of distances and returns linear power gains.
            keywords: `noise`, `max_power` and `weights`.
        """
        lists = neighbour_lists.from_positions(tx, rx, path_gain, checked_count("keep", keep))
        return cls(**lists._asdict(), **keywords)

    @classmethod
    def example(cls, sample_shape: tuple[int, ...]) -> Self:
        link, column = np.indices(sample_shape)
        links = len(link)
        return cls([column < links], (link + column) % links, noise=1.0, max_power=1.0)

    @property
    def power_shape(self) -> tuple[int, ...]:
        return self.shape[:2]


def _checked_neighbours(given: ArrayLike, gain: NDArray) -> NDArray:
    """Return the lists, with each link in place of `NOBODY`, or name the first wrong entry."""
    neighbours, links = numeric("neighbours", given, "iuf"), gain.shape[1]
    if links > MAX_LINKS:
        raise InputError(f"{links:,} links are past the limit of {MAX_LINKS:,}.")
    if neighbours.shape not in (gain.shape, gain.shape[1:], (1, *gain.shape[1:])):
        raise InputError(
            f"neighbours has shape {neighbours.shape}, but needs one entry for each gain: "
            f"{gain.shape[1:]}, or {gain.shape} with samples."
        )
    lists, own = np.broadcast_to(neighbours, gain.shape), np.arange(links)[:, np.newaxis]

    def refuse(wrong: NDArray, entries: NDArray, fault: str) -> None:
        if wrong.any():
            place = np.unravel_index(wrong.argmax(), wrong.shape)
            link = f"link {place[1]}" + f" of sample {place[0]}" * (len(gain) > 1)
            raise InputError(f"the neighbours of {link} {fault.format(entries[place])}.")

    refuse(lists[..., :1] != own, lists, "start with {}, but column 0 must be the link itself")
    counted = gain > 0
    counted[..., 0] = True
    known = ((lists >= 0) & (lists < links)) | ((lists == NOBODY) & ~counted)
    refuse(~known, lists, f"hold {{}}, which is out of range: the links are 0 to {links - 1}")
    ordered = np.sort(np.where(counted, lists.astype(np.int32), NOBODY), axis=-1)
    twice = (ordered[..., 1:] == ordered[..., :-1]) & (ordered[..., 1:] != NOBODY)
    refuse(twice, ordered, "hold {} repeated; list it once, and fill up with zero gains")
    return np.where(neighbours == NOBODY, own, neighbours)
