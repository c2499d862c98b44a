import numpy as np
import pytest

import solvers
from rrmzoo.labelling.digest import digest

GAIN = np.arange(1.0, 49).reshape(2, 3, 2, 4)
UNITS = {"noise": 1, "max_power": 2}
CELL = UNITS | {"cellular_power": 1, "interference_limit": 3}


@pytest.mark.parametrize(
    ("problem", "released"),
    [
        (solvers.SingleLink(GAIN[:, 0, 0], **UNITS, ber=1e-3), "a2cdb8337960"),
        (solvers.OFDMA(GAIN[:, 0], **UNITS), "6f80a9378d0f"),
        (solvers.Interference(GAIN[:, :2, :, 0], **UNITS), "3b6893a46b1a"),
        (solvers.Interference(GAIN[:, :2, :, 0], **UNITS, weights=[1, 2]), "3e36e5817621"),
        (solvers.MultiCell(GAIN, **UNITS), "53056db57aa9"),
        (solvers.D2D(GAIN[:, :2], **CELL), "b80476337838"),
        (solvers.D2D(GAIN[:, :2], **CELL, objective="power"), "9bf4f1fc2cdc"),
    ],
    ids=str,
)
def test_a_problem_keeps_the_digest_in_the_folders_of_the_first_release(problem, released):
    assert digest(problem).startswith(released)
