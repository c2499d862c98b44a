"""`rrmzoo allocate`."""

import argparse
import sys
from pathlib import Path

import numpy as np

from rrmzoo.cli import reading
from rrmzoo.evaluation.methods import allocator, implied_problem
from rrmzoo.files import check_output, write_array
from solvers.errors import InputError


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
    parser.add_argument("--effort", type=float, help="for solve: how much to search (default: 1)")
    reading.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Write the powers, and say how they score."""
    check_output(args.output, [args.file])
    if args.effort is not None and args.method != "solve":
        raise InputError(f"--effort is for solve, not for {args.method}.")
    options = {} if args.effort is None else {"effort": args.effort}
    problem = reading.read_problem(args.file, args, implied_problem(args.method))
    power = allocator(args.method, problem)(problem, **options)
    write_array(args.output, power)
    print(
        f"wrote an allocation of shape {power.shape} to {args.output}: mean objective "
        f"{np.mean(problem.value(power)):.5g}, {np.mean(problem.feasible(power)):.1%} feasible",
        file=sys.stderr,
    )
