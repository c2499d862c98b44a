"""How an allocator ages as channels change, and what retraining wins back (paper 1, V-A)."""

from rrmzoo.ageing.paper import PAPER_RETRAINING, paper_model, paper_trajectory
from rrmzoo.ageing.schemes import SCHEMES, Retraining, compare_schemes, follow
from rrmzoo.ageing.trace import Trace, plot_ageing

__all__ = [
    "PAPER_RETRAINING",
    "SCHEMES",
    "Retraining",
    "Trace",
    "compare_schemes",
    "follow",
    "paper_model",
    "paper_trajectory",
    "plot_ageing",
]
