import numpy as np
import pytest

from rrmzoo.channels import hard


@pytest.mark.parametrize("family", hard.FAMILIES.values())
@pytest.mark.parametrize("links", [1, 2, 7, 12])
def test_a_seed_gives_one_batch_of_the_size_asked(family, links):
    problem = family(0, 3, links)
    assert problem.shape == (3, links, links)
    np.testing.assert_array_equal(problem.gain, family(np.random.default_rng(0), 3, links).gain)
    assert (problem.gain != family(1, 3, links).gain).any()


@pytest.mark.parametrize(("family", "heard"), [(hard.alike, 11), (hard.ring, 2), (hard.grid, 4)])
def test_no_link_of_a_symmetric_family_differs_from_another(family, heard):
    gain = family(0, 5, 12).gain
    np.testing.assert_array_equal(gain, gain.mT)
    np.testing.assert_array_equal(np.sort(gain), np.sort(gain)[:, [0] * 12])
    assert (np.count_nonzero(gain, axis=-1) == heard + 1).all()


def test_near_and_far_spreads_the_side_that_it_names():
    for family, axis in (hard.near_far_transmitters, 1), (hard.near_far_receivers, 2):
        level_db = 10 * np.log10(family(0, 5, 200).gain)
        assert (np.ptp(level_db.mean(axis=axis), axis=-1) > 65).all()
        assert (np.ptp(level_db.mean(axis=3 - axis), axis=-1) < 5).all()


def test_links_posed_as_narrowband_cells_keep_their_rates():
    problem = hard.uneven(1, hard.triangular(0, 4, 5))
    power = problem.max_power * 0.3
    np.testing.assert_allclose(hard.as_cells(problem).rates(power[..., None]), problem.rates(power))


def test_flat_cells_and_dense_pairs_have_the_sizes_asked():
    gain = hard.flat_cells(0, 2, stations=3, users=5, subcarriers=4).gain
    np.testing.assert_array_equal(gain, np.broadcast_to(gain[..., :1], (2, 5, 3, 4)))
    assert hard.dense_d2d(0, 2, pairs=6, channels=3).power_shape == (2, 6, 3)
