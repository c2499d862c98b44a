"""The start that breaks ties, on graphs whose largest independent sets are known."""

import numpy as np
import pytest
from keras import ops

from rrmzoo.channels import hard
from rrmzoo.models.parts.independent_set import independent_set


def edges(family, nodes):
    return np.sign(family(0, 1, nodes).gain[0]) - np.eye(nodes)


def chosen(worth, conflict, groups=1):
    worth, conflict = (np.float32([[array] * groups]) for array in (worth, conflict))
    return ops.convert_to_numpy(independent_set(*map(ops.convert_to_tensor, (worth, conflict))))[0]


@pytest.mark.parametrize(
    ("family", "nodes", "largest"),
    [(hard.ring, 7, 3), (hard.ring, 200, 100), (hard.grid, 64, 32), (hard.alike, 12, 1)],
)
def test_alike_nodes_get_a_largest_independent_set(family, nodes, largest):
    joined = edges(family, nodes)
    (on,) = chosen(np.ones(nodes), 0.8 * joined)
    assert (on.sum(), on @ joined @ on) == (largest, 0)


def test_a_grid_gets_its_checkerboard_however_it_is_numbered():
    order = np.random.default_rng(0).permutation(36)
    assert chosen(np.ones(36), 0.8 * edges(hard.grid, 36)[order][:, order]).sum() == 18


def test_rivals_take_turns_over_groups_that_are_alike():
    on = chosen(np.ones(5), 0.8 * edges(hard.alike, 5), groups=10)
    assert (on.sum(axis=0).tolist(), on.sum(axis=1).tolist()) == ([2] * 5, [1] * 10)


def test_worth_decides_and_a_worthless_node_stays_off():
    conflict = np.pad(0.8 * edges(hard.alike, 3), (0, 2))
    assert chosen([1, 1.01, 1, 0.2, 0], conflict).tolist() == [[0, 1, 0, 1, 0]]
