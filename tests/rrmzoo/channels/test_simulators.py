import numpy as np
import pytest

from rrmzoo.channels import from_deepmimo, from_sionna
from solvers import InputError

LIMITS = {"noise": "0dBm", "max_power": 1.0}


def complex_normal(*shape):
    return np.random.default_rng(0).normal(size=(*shape, 2)) @ [1, 1j]


@pytest.mark.parametrize(
    ("rule", "reduce"), [("mean", np.mean), ("sum", np.sum), ("first", lambda pairs: pairs[0, 0])]
)
def test_sionna_axes_land_in_place(rule, reduce):
    h = complex_normal(2, 3, 2, 3, 4, 5, 6)
    batch, rx, tx, time, subcarrier = 1, 2, 0, 3, 4
    expected = reduce(np.abs(h[batch, rx, :, tx, :, time, subcarrier]) ** 2)
    places = {
        "multicell": (batch * 5 + time, rx, tx, subcarrier),
        "interference": ((batch * 6 + subcarrier) * 5 + time, rx, tx),
        "ofdma": ((batch * 3 + tx) * 5 + time, rx, subcarrier),
        "single-link": (((batch * 3 + rx) * 3 + tx) * 5 + time, subcarrier),
    }
    for name, place in places.items():
        assert from_sionna(h, name, antennas=rule, **LIMITS).gain[place] == pytest.approx(expected)
    assert from_sionna(h[0], "multicell", **LIMITS).shape == (5, 3, 3, 6)


def test_deepmimo_gains_are_multiplied_by_the_number_of_subcarriers():
    stations = list(complex_normal(2, 9, 1, 4, 8))
    expected = 8 * np.mean(np.abs(stations[1][5, :, :, 3]) ** 2)
    assert from_deepmimo(stations, "multicell", **LIMITS).gain[0, 5, 1, 3] == pytest.approx(
        expected
    )
    one = from_deepmimo(stations[1], "single-link", total_subcarriers=512, **LIMITS)
    assert one.gain[5, 3] == pytest.approx(64 * expected)
    grouped = from_deepmimo(stations, "multicell", users=4, **LIMITS)
    assert grouped.shape == (2, 4, 2, 8)
    assert len(np.unique(grouped.gain)) == grouped.gain.size


def test_deepmimo_links_pair_each_station_with_a_user_of_its_own():
    gain = from_deepmimo(complex_normal(3, 60, 1, 2, 1), "interference", **LIMITS).gain
    assert len(gain) > 10
    assert (gain.argmax(axis=-1) == np.arange(3)).all()


def test_other_arrays_are_refused():
    with pytest.raises(InputError, match="Sionna's is"):
        from_sionna(complex_normal(3, 3), "interference", **LIMITS)
    with pytest.raises(InputError, match="complex"):
        from_deepmimo(np.ones((3, 1, 1, 4)), "single-link", **LIMITS)
    with pytest.raises(InputError, match="needs noise"):
        from_deepmimo(complex_normal(3, 1, 1, 4), "single-link", max_power=1)
