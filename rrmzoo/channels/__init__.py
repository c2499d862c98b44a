"""Channel generators: fading, layouts, the scenarios, and stale or inaccurate measurements."""

from rrmzoo.channels.cell_free import from_large_scale
from rrmzoo.channels.multipath import tap_wave_pairs
from rrmzoo.channels.scenarios import SCENARIOS, generate
from rrmzoo.channels.simulators import from_deepmimo, from_sionna
from rrmzoo.channels.splits import split
from rrmzoo.channels.stale import correlated, delayed, with_estimation_error

__all__ = [
    "SCENARIOS",
    "correlated",
    "delayed",
    "from_deepmimo",
    "from_large_scale",
    "from_sionna",
    "generate",
    "split",
    "tap_wave_pairs",
    "with_estimation_error",
]
