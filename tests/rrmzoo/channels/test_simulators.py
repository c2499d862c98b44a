import numpy as np
import pytest

from rrmzoo.channels import from_deepmimo, from_sionna
from solvers import Beamforming, InputError, MultiCellOFDMA

LIMITS = {"noise": "0dBm", "max_power": 1.0}
OFDM = LIMITS | {"total_subcarriers": 8}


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
        MultiCellOFDMA: (batch * 5 + time, rx, tx, subcarrier),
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
    cells = from_deepmimo(stations, "multicell", total_subcarriers=8, **LIMITS)
    assert cells.gain[0, 5, 1, 3] == pytest.approx(expected)
    one = from_deepmimo(stations[1], "single-link", total_subcarriers=512, **LIMITS)
    assert one.gain[5, 3] == pytest.approx(64 * expected)
    grouped = from_deepmimo(stations, "multicell", users=4, **OFDM)
    assert grouped.shape == (2, 4, 2, 8)
    assert len(np.unique(grouped.gain)) == grouped.gain.size


def test_deepmimo_links_pair_each_station_with_a_user_of_its_own():
    gain = from_deepmimo(list(complex_normal(3, 60, 1, 2, 1)), "interference", **OFDM).gain
    assert len(gain) > 10
    assert (gain.argmax(axis=-1) == np.arange(3)).all()


def test_other_arrays_are_refused():
    with pytest.raises(InputError, match="Sionna's is"):
        from_sionna(complex_normal(3, 3), "interference", **LIMITS)
    with pytest.raises(InputError, match="complex"):
        from_deepmimo(np.ones((3, 1, 1, 4)), "single-link", **LIMITS)
    with pytest.raises(InputError, match="needs noise"):
        from_deepmimo(complex_normal(3, 1, 1, 4), "single-link", total_subcarriers=4, max_power=1)


def test_beamforming_keeps_the_phases():
    h = complex_normal(2, 3, 1, 2, 4, 5, 6)
    channel = from_sionna(h, Beamforming, **LIMITS).channel
    assert np.array_equal(channel.reshape(2, 2, 6, 5, 3, 4)[1, 0, 4, 3], h[1, :, 0, 0, :, 3, 4])
    h = complex_normal(3, 2, 4, 8)
    with pytest.raises(InputError, match="2 antennas"):
        from_deepmimo(h, Beamforming, **OFDM)
    channel = from_deepmimo(h, Beamforming, antennas="first", **OFDM).channel
    np.testing.assert_allclose(channel[5], 8**0.5 * h[:, 0, :, 5])
    assert np.array_equal(h, complex_normal(3, 2, 4, 8))
    assert from_deepmimo(h[:, :1], Beamforming, users=2, **OFDM).shape == (8, 2, 4)


def test_deepmimos_time_steps_are_samples():
    h = complex_normal(2, 6, 1, 1, 8, 5)
    gain = 8 * np.abs(h[:, :, 0, 0]) ** 2
    links = from_deepmimo(h[0], "single-link", **OFDM).gain
    np.testing.assert_allclose(links.reshape(6, 5, 8), gain[0].mT)
    cells = from_deepmimo(list(h), MultiCellOFDMA, **OFDM).gain
    np.testing.assert_allclose(cells, gain.transpose(3, 1, 0, 2))


def test_deepmimos_scale_and_stations_are_never_guessed():
    h = complex_normal(2, 9, 1, 4, 8)
    with pytest.raises(InputError, match="pass total_subcarriers"):
        from_deepmimo(h[0], "single-link", **LIMITS)
    with pytest.raises(InputError, match="at least 8"):
        from_deepmimo(h[0], "single-link", total_subcarriers=4, **LIMITS)
    with pytest.raises(InputError, match=r"list\(channels\)"):
        from_deepmimo(h, "multicell", **OFDM)


def test_sionnas_unit_energy_and_its_pair_of_parts():
    h = complex_normal(2, 3, 1, 3, 2, 4, 8).astype(np.complex64)
    h /= np.sqrt(np.mean(np.abs(h) ** 2, axis=(2, 4, 5, 6), keepdims=True))
    h[0, 0, :, 1] = 0
    for name in ("interference", "ofdma", Beamforming):
        with pytest.raises(InputError, match="normalised=True"):
            from_sionna(h, name, **LIMITS)
        assert len(from_sionna(h, name, normalised=True, **LIMITS)) > 1
    assert len(from_sionna(h, "single-link", **LIMITS)) == 72
    with pytest.raises(InputError, match=r"real and imaginary.*out_type"):
        from_sionna((h[0].real, h[0].imag), "ofdma", **LIMITS)
