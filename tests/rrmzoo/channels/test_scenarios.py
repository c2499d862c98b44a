import numpy as np
import pytest
from scipy import special, stats

import solvers
from rrmzoo.channels import SCENARIOS, generate, layouts, split, tap_wave_pairs
from solvers import InputError


def decibels(ratio):
    return 10 * np.log10(ratio)


def taps_in(gain):
    """L taps give a spectrum whose inverse transform ends at lag L − 1."""
    lags = np.abs(np.fft.ifft(gain))[:, : gain.shape[1] // 2]
    return (lags > 1e-6 * lags[:, :1]).cumsum(axis=1).argmax(axis=1) + 1


@pytest.mark.parametrize(
    ("scenario", "options", "kind", "shape"),
    [
        ("single-link", {}, solvers.SingleLink, (32,)),
        ("ofdma", {}, solvers.OFDMA, (4, 32)),
        ("rayleigh", {}, solvers.Interference, (10, 10)),
        ("ad-hoc", {"links": 1, "sparse": True}, solvers.Interference, (1, 1)),
        ("cellular", {}, solvers.MultiCell, (4, 2, 16)),
        ("cellular", {"fading": False, "doppler_hz": 5}, solvers.MultiCell, (4, 2, 16)),
        ("cellular", {"links": 7}, solvers.Interference, (7, 7)),
        ("cellular", {"links": 3, "k": 4}, solvers.Interference, (3, 3)),
        ("cellular", {"users": 2, "subcarriers": 1}, solvers.Interference, (2, 2)),
        ("underlay", {"pairs": 3}, solvers.D2D, (4, 4, 2)),
    ],
)
def test_one_seed_gives_one_data_set(scenario, options, kind, shape):
    first, again, other = (generate(scenario, samples=37, seed=s, **options) for s in (1, 1, 2))
    assert (type(first), first.shape) == (kind, (37, *shape))
    assert np.array_equal(first.gain, again.gain)
    assert not np.array_equal(first.gain, other.gain)


@pytest.mark.parametrize(
    ("subcarriers", "percent"), [(32, 99.1), (64, 98.1), (128, 96.3), (256, 93.3), (512, 88.6)]
)
def test_equal_power_has_its_reference_share_of_water_filling(subcarriers, percent):
    problem = generate("single-link", samples=4000, subcarriers=subcarriers, trajectory=1)
    equal, best = (
        problem.sum_rate(solver(problem)).mean()
        for solver in (solvers.equal_power, solvers.water_filling)
    )
    assert 100 * equal / best == pytest.approx(percent, abs=0.3)


def test_gains_are_correlated_along_a_trajectory_and_not_across():
    gain = generate("single-link", samples=32_000, trajectory=8).gain.reshape(-1, 8, 32)
    within = np.corrcoef(gain[:, 0].ravel(), gain[:, 5].ravel())[0, 1]
    across = np.corrcoef(gain[:-1, -1].ravel(), gain[1:, 0].ravel())[0, 1]
    assert within == pytest.approx(special.j0(2 * np.pi * 0.2) ** 2, abs=0.03)
    assert abs(across) < 0.02


def test_a_user_stays_still_and_then_meets_the_k_pairs():
    problem = generate("single-link", samples=640, subcarriers=64, still=320, k=5)
    taps = taps_in(problem.gain)
    assert set(taps[:320]) == {6}
    assert set(taps[320:]) == set(tap_wave_pairs(5)[:, 0])


def test_rayleigh_gains_are_unit_exponential_at_the_set_snr():
    problem = generate("rayleigh", samples=100, snr_db=20)
    assert stats.kstest(problem.gain.ravel(), "expon").pvalue > 0.01
    assert problem.max_power / problem.noise == pytest.approx(100)


def test_ad_hoc_follows_its_path_loss_and_shadowing():
    plain = generate("ad-hoc", fading=False, shadowing_db=0).form()
    distance = 10 ** ((85 - decibels(plain.snr)) / 35)
    own = np.diagonal(distance, axis1=1, axis2=2).ravel()
    assert stats.kstest(own, stats.uniform(5, 45).cdf).pvalue > 0.01
    mean_square = (70**2 * 10) / 3 + (50**3 - 5**3) / (3 * 45)
    cross = distance[:, ~np.eye(10, dtype=bool)]
    assert np.mean(cross**2) == pytest.approx(mean_square, rel=0.02)
    shadowed = generate("ad-hoc", fading=False).form()
    assert decibels(shadowed.snr / plain.snr).std() == pytest.approx(4, abs=0.05)


def test_sparse_links_are_strong_and_mostly_apart():
    form = generate("ad-hoc", sparse=True, fading=False).form()
    assert 50 <= decibels(form.direct.min()) < decibels(form.direct.max()) <= 65
    weaker = decibels(form.direct[..., None] / form.snr)[:, ~np.eye(10, dtype=bool)]
    assert 0.8 < np.mean((weaker >= 25) & (weaker <= 60)) < 0.95


def test_sites_form_hexagonal_rings():
    radii = np.abs(layouts.hexagonal_sites(19)) / 1000
    np.testing.assert_allclose(radii, [0] + [3**0.5] * 6 + [3] * 6 + [2 * 3**0.5] * 6)


def test_cellular_users_are_near_their_site():
    problem = generate("cellular", stations=7, fading=False)
    distance = 1000 * 10 ** ((-120.9 - decibels(problem.gain[..., 0])) / 37.6)
    assert np.array_equal(problem.serving, distance.argmin(axis=-1))
    assert 35 <= distance.min() < 60
    assert 990 < distance.min(axis=-1).max() <= 1000
    assert (problem.max_power, decibels(problem.noise) + 30) == pytest.approx((50, -112))
    links = generate("cellular", links=7, fading=False)
    assert (links.gain.argmax(axis=-1) == np.arange(7)).all()


def test_underlay_pairs_stay_put_while_each_channel_has_its_own_cellular_link():
    distance = layouts.underlay_distances(np.random.default_rng(0), np.full(500, 30.0), 2, 2)
    assert np.array_equal(distance[:, 1:, 1:, 0], distance[:, 1:, 1:, 1])
    assert np.mean(distance[:, 0, 1:, 0] != distance[:, 0, 1:, 1]) > 0.99
    assert np.diagonal(distance, axis1=1, axis2=2).max() <= 7.5 * 2**0.5
    assert 1 == distance.min() < distance.max() < 30 * 2**0.5


def test_splits_fall_between_trajectories():
    problem = generate("single-link", samples=1000, doppler_hz=0)
    parts = split(problem)
    assert [len(part) for part in parts] == [800, 96, 104]
    channels = [set(part.gain[:, 0].round(5)) for part in parts]
    assert sum(map(len, channels)) == len(set.union(*channels))
    assert [len(part) for part in split(problem, (0.5, 0.5), trajectory=1, gap=20)] == [500, 480]
    with pytest.raises(InputError, match="too few"):
        split(problem[:40])


@pytest.mark.parametrize(
    ("scenario", "options", "message"),
    [
        ("urban", {}, "scenario is .urban.; choose"),
        ("rayleigh", {"users": 3}, "no option 'users'"),
        ("rayleigh", {"links": 0}, "at least 1"),
        ("rayleigh", {"links": 2.5}, "whole number"),
        ("rayleigh", {"snr_db": float("nan")}, "finite"),
        ("rayleigh", {"seed": -1}, "at least 0"),
        ("rayleigh", {"trajectory": 5}, "needs doppler_hz"),
        ("single-link", {"unseen": True}, "set k"),
        ("single-link", {"k": 5000}, "1 to 4096"),
        ("single-link", {"still": 2000}, "more than"),
        ("ad-hoc", {"min_distance": 60}, "past max_distance"),
        ("cellular", {"links": 3, "users": 9}, "leave those out"),
        ("underlay", {"objective": "speed"}, "choose rate"),
        *[(name, {"samples": 10**12}, "past the limit") for name in SCENARIOS],
    ],
)
def test_bad_options_are_refused(scenario, options, message):
    with pytest.raises(InputError, match=message):
        generate(scenario, **options)
