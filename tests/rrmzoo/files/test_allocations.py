from pathlib import Path

import numpy as np
import pytest
import scipy.io

from rrmzoo.files import SUFFIXES, read_allocation, write_array
from solvers import OFDMA, Beamforming, InputError, Interference

RNG = np.random.default_rng(0)
LIMITS = {"noise": 1, "max_power": 1}
BEAMS, POWER = RNG.normal(size=(4, 2, 3, 2)) @ [1, 1j], RNG.random((4, 3))
LINKS = Interference(np.ones((4, 3, 3)), **LIMITS)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_what_was_written_comes_back(suffix):
    cases = [
        (LINKS, POWER),
        (OFDMA(np.ones((4, 2, 3)), **LIMITS), BEAMS.real**2),
        (Beamforming(BEAMS, **LIMITS), BEAMS),
    ]
    for problem, allocation in cases:
        for rows in (slice(None), 0):
            write_array(f"p{suffix}", allocation[rows])
            assert np.array_equal(read_allocation(f"p{suffix}", problem[rows]), allocation[rows])


def test_users_own_files():
    scipy.io.savemat("p.mat", {"p": POWER[:1].T, "seed": 3})
    assert np.array_equal(read_allocation("p.mat", LINKS[0]), POWER[0])
    Path("p.csv").write_text("sample;p1 (dBm);p2 (dBm);p3 (dBm)\n0;0;10;20\n1;30;0;0\n")
    np.testing.assert_allclose(
        read_allocation("p.csv", LINKS[:2]), [[1e-3, 0.01, 0.1], [1, 1e-3, 1e-3]]
    )
    np.save("v.npy", np.stack([BEAMS.real, BEAMS.imag], axis=-1))
    assert np.array_equal(read_allocation("v.npy", Beamforming(BEAMS, **LIMITS)), BEAMS)


@pytest.mark.parametrize("array", [POWER.T, POWER[:3], POWER[0], POWER * 1j])
def test_other_arrays_are_refused(array):
    np.save("p.npy", array)
    with pytest.raises(InputError, match=r"has shape \(4, 3\)|real numbers"):
        read_allocation("p.npy", LINKS)
