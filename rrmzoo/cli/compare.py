"""`rrmzoo compare`."""

import argparse
from pathlib import Path

from rrmzoo.cli import delay, reading, reporting
from rrmzoo.evaluation.comparing import compare
from rrmzoo.evaluation.methods import implied_problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the file, the methods and the outputs."""
    parser.add_argument("file", metavar="FILE", type=Path)
    reporting.add_arguments(parser, methods_required=False)
    parser.add_argument("--cdf", type=Path, metavar="OUT.png", help="also plot the users' rates")
    delay.add_argument(parser)
    reading.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Print the comparison."""
    reporting.check_figures([args.plot, args.cdf])
    implied = [kind for method in args.methods or () if (kind := implied_problem(method))]
    problem = reading.read_problem(args.file, args, implied[0] if implied else None)
    problem, actual = delay.observed_and_actual(problem, args.delay)
    table = compare(problem, args.methods, actual=actual, yardstick=args.yardstick)
    reporting.report(table, args, repr(problem))
    if args.cdf:
        table.plot_cdf(args.cdf, title=repr(problem))
