import numpy as np
import pytest
from scipy import stats

from rrmzoo.channels import generate
from rrmzoo.channels.umi import street_canyon_loss_db


@pytest.mark.parametrize(
    ("metres", "in_sight", "clear_db", "blocked_db"),
    [(10, 1.0, 64.3, 69.3), (100, 0.23098, 85.3, 104.6), (1000, 0.018, 106.3, 139.9)],
)
def test_the_loss_is_a_mixture_of_two_log_normals(metres, in_sight, clear_db, blocked_db):
    def cdf(loss_db):
        clear, blocked = (
            stats.norm(clear_db, 4).cdf(loss_db),
            stats.norm(blocked_db, 7.8).cdf(loss_db),
        )
        return in_sight * clear + (1 - in_sight) * blocked

    loss_db = street_canyon_loss_db(np.random.default_rng(0), np.full(20_000, float(metres)))
    assert stats.kstest(loss_db, cdf).pvalue > 0.01


def test_a_trajectory_keeps_its_layout_and_shadowing():
    problem = generate("umi", samples=6, links=4, fading=False, doppler_hz=40, trajectory=3)
    assert np.array_equal(problem.gain[0], problem.gain[2])
    assert not np.array_equal(problem.gain[2], problem.gain[3])
    assert (problem.max_power, problem.noise) == pytest.approx((0.2, 10**-12.5), rel=1e-9, abs=0)
