"""`rrmzoo compare`."""

import argparse
import json
from pathlib import Path

from rrmzoo.cli import delay, reading
from rrmzoo.evaluation.comparing import compare
from rrmzoo.evaluation.methods import implied_problem
from rrmzoo.files import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the file, the methods and the outputs."""
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument(
        "--methods",
        nargs="+",
        metavar="METHOD",
        help="presets, .keras files or solvers; without it, all that fit and are quick",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--plot", type=Path, metavar="OUT.png", help="also save a bar chart")
    delay.add_argument(parser)
    reading.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Print the comparison."""
    if args.plot:
        check_output(args.plot, [args.file], [".png", ".pdf", ".svg"])
    implied = [kind for method in args.methods or () if (kind := implied_problem(method))]
    problem = reading.read_problem(args.file, args, implied[0] if implied else None)
    problem, actual = delay.observed_and_actual(problem, args.delay)
    table = compare(problem, args.methods, actual=actual)
    print(json.dumps(table, indent=1) if args.json else table)
    if args.plot:
        from rrmzoo.evaluation.plotting import plot_comparison

        plot_comparison(table, args.plot, title=repr(problem))
