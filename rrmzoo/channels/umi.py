"""The scenario `umi`: the urban microcell street canyon of 3GPP TR 38.901, at 3.5 GHz."""

import math

import numpy as np

from rrmzoo.channels import layouts
from rrmzoo.channels.fading import faded
from rrmzoo.channels.timeline import Timeline
from rrmzoo.units import from_db, from_dbm
from solvers.arrays import FloatArray
from solvers.problems import Interference
from solvers.problems.checks import check_size

_LINK_METRES = (10.0, 65.0)


def street_canyon_loss_db(rng: np.random.Generator, distance: FloatArray) -> FloatArray:
    """Draw the path loss with shadowing over each `distance`, in metres.

    The losses are those of Table 7.4.1-1, short of its breakpoint, and the probability of line of
    sight is that of Table 7.4.2-1.
    """
    near = np.exp(-distance / 36)
    in_sight = rng.random(distance.shape) < np.minimum(18 / distance, 1) * (1 - near) + near
    decades = np.log10(distance)
    clear_db = 43.3 + 21 * decades
    blocked_db = np.maximum(clear_db, 34 + 35.3 * decades)
    return rng.normal(np.where(in_sight, clear_db, blocked_db), np.where(in_sight, 4.0, 7.8))


def umi(
    rng: np.random.Generator,
    samples: int,
    *,
    links: int = 10,
    spacing: float = 80.0,
    fading: bool = True,
    doppler_hz: float | None = None,
    trajectory: int | None = None,
) -> Interference:
    """Interfering links 10 to 65 m long in a city's streets, with and without line of sight.

    Args:
        spacing: The square's side over √links, in metres.
        doppler_hz: Puts the samples in time order, 1 ms apart: a fixed layout and Jakes fading.
        trajectory: Samples in time order before a fresh layout is drawn. Without it, all.
    """
    check_size((samples, links, links))
    timeline = Timeline.of(samples, trajectory, doppler_hz)
    distance = layouts.ad_hoc_distances(
        rng, timeline.trajectories, links, spacing * math.sqrt(links), _LINK_METRES
    )
    gain = faded(rng, timeline, from_db(-street_canyon_loss_db(rng, distance)), fading)
    return Interference(gain, noise=from_dbm(-95), max_power=0.2)
