"""`rrmzoo compare`."""

import argparse
from pathlib import Path

from rrmzoo.cli import actual, reporting
from rrmzoo.evaluation.comparing import compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the file, the methods and the outputs."""
    parser.add_argument("file", metavar="FILE", type=Path)
    reporting.add_arguments(parser, methods_required=False)
    parser.add_argument("--cdf", type=Path, metavar="OUT.png", help="also plot the users' rates")
    actual.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Print the comparison."""
    reporting.check_figures([args.plot, args.cdf])
    problem, scoring = actual.observed_and_actual(actual.read_for(args.methods, args), args)
    table = compare(problem, args.methods, actual=scoring, yardstick=args.yardstick)
    reporting.report(table, args, repr(problem))
    if args.cdf:
        table.plot_cdf(args.cdf, title=repr(problem))
