"""The scenarios that the presets are trained for.

Each is a function `(rng, samples, *, options)`. The command line builds its flags from them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rrmzoo.channels.antennas import miso
from rrmzoo.channels.cell_free import cell_free
from rrmzoo.channels.cellular import cellular
from rrmzoo.channels.interfering import ad_hoc, rayleigh
from rrmzoo.channels.options import checked_option, option_types
from rrmzoo.channels.sectors import sectors
from rrmzoo.channels.single_cell import ofdma, single_link
from rrmzoo.channels.umi import umi
from rrmzoo.channels.underlay import underlay
from solvers.errors import InputError
from solvers.problems import Problem
from solvers.support.options import checked_choice, checked_count

SCENARIOS: dict[str, Callable[..., Problem]] = {
    "single-link": single_link,
    "ofdma": ofdma,
    "rayleigh": rayleigh,
    "ad-hoc": ad_hoc,
    "umi": umi,
    "cellular": cellular,
    "cell-free": cell_free,
    "sectors": sectors,
    "underlay": underlay,
    "miso": miso,
}


def generate(scenario: str, *, samples: int = 1000, seed: int = 0, **options: Any) -> Problem:
    """Return `samples` samples of a scenario in `SCENARIOS`. One seed gives one data set."""
    checked_choice("scenario", scenario, SCENARIOS)
    types = option_types(SCENARIOS[scenario])
    for name, value in options.items():
        if name not in types:
            raise InputError(f"{scenario} has no option {name!r}; it takes {', '.join(types)}.")
        options[name] = checked_option(name, value, types[name])
    rng = np.random.default_rng(checked_count("seed", seed, 0))
    return SCENARIOS[scenario](rng, checked_count("samples", samples), **options)
