"""`rrmzoo allocate`."""

import argparse
import sys
from pathlib import Path

import numpy as np

from rrmzoo.cli import reading
from rrmzoo.evaluation.methods import allocator, implied_problem
from rrmzoo.files import check_output, write_array


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the method, the file and the output."""
    parser.add_argument(
        "method", metavar="METHOD", help="a preset, a solver, a .keras file or an export"
    )
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        help="watts or beams; the suffix picks the format",
    )
    reading.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Write the powers, and say how they score."""
    check_output(args.output, [args.file])
    problem = reading.read_problem(args.file, args, implied_problem(args.method))
    power = allocator(args.method, problem)(problem)
    write_array(args.output, power)
    print(
        f"wrote an allocation of shape {power.shape} to {args.output}: mean objective "
        f"{np.mean(problem.value(power)):.5g}, {np.mean(problem.feasible(power)):.1%} feasible",
        file=sys.stderr,
    )
