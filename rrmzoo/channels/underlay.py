"""The scenario `underlay`."""

import numpy as np

from rrmzoo.channels import layouts
from rrmzoo.channels.fading import faded
from rrmzoo.channels.timeline import Timeline
from rrmzoo.units import from_dbm
from solvers.problems import D2D
from solvers.problems.checks import check_size

_UNDERLAY_SIDES = (30.0, 70.0)


def underlay(
    rng: np.random.Generator,
    samples: int,
    *,
    pairs: int = 2,
    channels: int = 2,
    side: float | None = None,
    objective: str = "rate",
    min_rate: float = 3.0,
    interference_limit_dbm: float = -55.0,
    max_power_dbm: float = 23.0,
    cellular_power_dbm: float = 23.0,
    circuit_power_dbm: float = 23.0,
    noise_dbm: float = -103.0,
) -> D2D:
    """Device-to-device pairs that share a square, and their channels, with cellular links.

    Args:
        side: The square's side in metres. Without it, each sample draws one from 30 to 70.
        objective: "rate", "efficiency" or "power".
        min_rate: The rate that each pair must get, in bit/s/Hz.
    """
    check_size((samples, 1 + pairs, 1 + pairs, channels))
    sides = rng.uniform(*_UNDERLAY_SIDES, samples) if side is None else np.full(samples, side)
    distance = layouts.underlay_distances(rng, sides, pairs, channels)
    return D2D(
        faded(rng, Timeline(samples), 10**-3.453 * distance**-3.8, fading=True),
        noise=from_dbm(noise_dbm),
        max_power=from_dbm(max_power_dbm),
        cellular_power=from_dbm(cellular_power_dbm),
        interference_limit=from_dbm(interference_limit_dbm),
        min_rate=min_rate,
        circuit_power=from_dbm(circuit_power_dbm),
        objective=objective,
    )
