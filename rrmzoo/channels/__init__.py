"""Channel generators: fading, layouts, the scenarios, and stale or inaccurate measurements."""

from rrmzoo.channels.ageing import correlated, delayed, with_estimation_error
from rrmzoo.channels.multipath import tap_wave_pairs
from rrmzoo.channels.scenarios import SCENARIOS, generate
from rrmzoo.channels.splits import split

__all__ = [
    "SCENARIOS",
    "correlated",
    "delayed",
    "generate",
    "split",
    "tap_wave_pairs",
    "with_estimation_error",
]
