"""A start that breaks ties: transmitters that can be on together, found by letting rivals compete.

A network that treats its nodes alike gives equal powers to nodes with equal channels. On a ring or
a grid the best allocation is instead a reuse pattern, with some on and their neighbours off.
"""

from keras import ops

from solvers.arrays import TINY, Tensor, first_maximum, positions

_STEPS = 18
_TIE = 1e-4
"""Worths closer than this, relatively, are told apart by the nodes' numbers."""
_GOLDEN = 0.618034


def _fractional(values: Tensor) -> Tensor:
    return values - ops.floor(values)


def _dither(worth: Tensor) -> Tensor:
    """Return a fixed number from 0 to 2 for each node (S, G, K), shifted by one node a group.

    Node k has its parity, which suits nodes numbered along a line, plus frac(k²·golden ratio),
    which has no pattern. The shift gives each node its turn over groups that are alike.
    """
    node = positions(ops, worth[:1, :1])
    group = ops.expand_dims(positions(ops, worth[:1, :, 0]), -1)
    count = node[:, :, -1:] + 1.0
    place = node - group
    place = place - count * ops.floor((place + 0.5) / count) + 1.0
    return 2.0 * _fractional(0.5 * place) + _fractional(place * _fractional(place * _GOLDEN))


def independent_set(worth: Tensor, conflict: Tensor) -> Tensor:
    """Return 1.0 for the nodes of a heavy set with little conflict inside it, and 0.0 for the rest.

    Each step gives a node its share of the claims around it: u = worth·x², and then
    x_k = u_k/(u_k + Σ_j conflict[k, j]·u_j). That is a local form of replicator dynamics (Pelillo,
    1995), in which any lead more than doubles a step. The worthiest node starts ahead, so that on
    a lattice one pattern spreads from it before others can form.

    Args:
        worth: Each node's rate alone, in G separate groups such as subcarriers; (S, G, K).
        conflict: The share of their rates that two nodes lose when both are on; (S, G, K, K).
    """
    worth = worth * (1.0 + _TIE * _dither(worth))
    worth = worth / (ops.max(worth, axis=-1, keepdims=True) + TINY)
    share = ops.expand_dims(1.0 + first_maximum(ops, worth, axis=-1), 2)
    worth = ops.expand_dims(worth, 2)
    floor = 1e-9 * worth + TINY  # lets a node return once its rivals have gone
    for _ in range(_STEPS):
        claim = worth * ops.square(share) + floor
        share = claim / (claim + ops.matmul(claim, conflict))
    share = (share * ops.sign(worth))[:, :, 0]
    return ops.sign(ops.relu(share - 0.5 * ops.max(share, axis=-1, keepdims=True)))
