"""The `--delay` flag of `compare` and `finetune`."""

import argparse

from rrmzoo.channels.stale import delayed
from solvers.problems import Problem


def add_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--delay`."""
    parser.add_argument(
        "--delay",
        type=int,
        default=0,
        metavar="STEPS",
        help="for a file in time order: score each allocation on the channel STEPS samples later",
    )


def observed_and_actual(problem: Problem, steps: int) -> tuple[Problem, Problem | None]:
    """Return what an allocator sees, and what scores it if that is something else."""
    return delayed(problem, steps) if steps else (problem, None)
