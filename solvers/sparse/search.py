"""The best practical weighted sum rate of a SparseInterference problem, block by block.

A round cuts the links into blocks that lie together, and runs the dense search on all of them at
once. As in `solvers.interference.neighbourhoods`, what other links send counts as noise in a block,
and what they lose as a cost on each power. Every round cuts elsewhere, and the best one is kept.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import FloatArray
from solvers.interference.kernels.tiles import Links
from solvers.interference.search import search_links
from solvers.problems.prices import interference_price
from solvers.problems.sparse_interference import SparseForm, SparseInterference
from solvers.registry import serves
from solvers.sparse.kernels.neighbours import grow_blocks, strongest_neighbours
from solvers.sparse.wmmse import far_costs, iterate
from solvers.support.memory import require_memory
from solvers.support.parallel import allocate_in_pieces, check_cancelled, spread

_SEARCHED_WHOLE = 300
"""The most links to search as one dense matrix."""
_BLOCK = 48
_NEAREST = 6
"""The neighbours through which a block grows."""
_ROUNDS = 8
_WMMSE_STEPS = 10
_BLOCKS_A_PIECE = 128
_LENGTHY_EFFORT = 10
_BYTES_A_GAIN = 80


def _matrices(snr: FloatArray, slots: NDArray) -> NDArray:
    """Spread lists (B, M, D) over matrices (B, M, M), leaving out the entries whose slot is M."""
    blocks, size, _ = snr.shape
    places = np.arange(blocks * size).reshape(blocks, size, 1) * (size + 1) + slots
    filled = np.bincount(places.ravel(), snr.ravel(), blocks * size * (size + 1))
    return filled.reshape(blocks, size, size + 1)[..., :size]


def _search_strongest(form: SparseForm, effort: float) -> FloatArray:
    """Return fractions (S, K) from the dense search over the links that are best alone.

    In a small sample that is all of them. In a large one it wins where only a few can be on.
    """
    samples, links = form.direct.shape
    count, sample = min(links, _SEARCHED_WHOLE), np.arange(samples)[:, np.newaxis]
    members = sample, np.sort(np.argsort(-form.weights * np.log1p(form.direct))[:, :count])
    slot, own = np.full((samples, links), count), np.eye(count, dtype=bool)
    slot[members] = np.arange(count)
    snr = _matrices(form.snr[members], slot[sample[..., np.newaxis], form.neighbours[members]])
    # Each power adds a Kth of itself to the mean. A link's own matters only when it is on.
    far = form.far_snr[members][..., np.newaxis] * form.budget[members][:, np.newaxis] / links
    part = Links(snr + ~own * far, 1.0 + far[:, own], weights=form.weights[members])
    fraction = np.zeros((samples, links))
    fraction[members] = search_links(part, effort=effort)
    return fraction


def _improve_blocks(
    form: SparseForm, fraction: FloatArray, blocks: NDArray, effort: float
) -> FloatArray:
    """Return one sample's fractions (1, K) after a search in each of `blocks` (B, M) of links."""
    snr, lists, sent = form.snr[0], form.neighbours[0], fraction[0]
    place = np.full(len(sent), -1, np.int32)
    place[blocks] = np.arange(blocks.size).reshape(blocks.shape)
    slots = place[lists] - (place // _BLOCK * _BLOCK)[:, np.newaxis]
    outside = (slots < 0) | (slots >= _BLOCK) | (place < 0)[:, np.newaxis]
    slots[outside] = _BLOCK
    crossing = snr * outside
    crossing[:, 0] = 0.0
    price = interference_price(form.direct * fraction, form.disturbance(fraction), form.weights)
    noise = 1.0 + np.einsum("kd,kd->k", crossing, sent[lists]) + form.far_field(fraction)[0]
    costs = np.bincount(lists.ravel(), (crossing * price.T).ravel()) + far_costs(form, price)[0]
    found = sent.copy()

    def search(rows: slice) -> None:
        members = blocks[rows]
        gain = _matrices(snr[members], slots[members])
        part = Links(gain, noise[members], weights=form.weights[0, members])
        found[members] = search_links(part, sent[members], costs[members], effort=effort)

    starts = range(0, len(blocks), _BLOCKS_A_PIECE)
    pieces = (slice(start, min(start + _BLOCKS_A_PIECE, len(blocks))) for start in starts)
    spread(search, pieces, len(blocks), effort > _LENGTHY_EFFORT)
    return found[np.newaxis]


def _search_large(form: SparseForm, effort: float) -> FloatArray:
    """Return the fractions (1, K) of one sample of many links."""
    links, rng = form.direct.size, np.random.default_rng(0)
    nearest = strongest_neighbours(form.cross_matrix(np.float32), _NEAREST)[0]
    best = fraction = iterate(form, np.ones((1, links)), _WMMSE_STEPS)
    for _ in range(math.ceil(_ROUNDS * math.sqrt(effort))):
        check_cancelled()
        order = np.empty(links, np.int64)
        grow_blocks(nearest, rng.permutation(links), _BLOCK, np.zeros(links, bool), order)
        blocks = order[: links // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
        fraction = _improve_blocks(form, fraction, blocks, math.sqrt(effort))
        best = max(best, fraction, key=form.value)
    return iterate(form, best, _WMMSE_STEPS)


@serves(SparseInterference, name="solve")
def search_sparse(problem: SparseInterference, effort: float = 1.0) -> FloatArray:
    """Return watts, shape (S, K), that come close to the largest weighted sum rate."""
    (samples, links, columns), batch = problem.shape, problem[:]
    require_memory(_BYTES_A_GAIN * links * columns, problem)
    search = functools.partial(_search_strongest, effort=effort)
    power = allocate_in_pieces(batch, search, lengthy=effort > _LENGTHY_EFFORT)
    if links > _SEARCHED_WHOLE:
        found = [_search_large(batch[s : s + 1].form(), effort) for s in range(samples)]
        by_blocks = batch.to_watts(np.concatenate(found))
        better = batch.value(by_blocks) > batch.value(power)
        power[better] = by_blocks[better]
    return problem.as_given(power)
