"""`rrmzoo fairness`."""

import argparse
import json
import sys
from pathlib import Path

from rrmzoo.cli import actual, reporting
from rrmzoo.fairness import compare_fairness
from rrmzoo.files import check_output, write_array
from solvers.registry import SOLVERS

_USUAL = ("max_rate_scheduler", "solve")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the file, the methods and the outputs."""
    parser.add_argument("file", metavar="FILE", type=Path, help="slots in time order")
    parser.add_argument(
        "--methods",
        nargs="+",
        metavar="METHOD",
        help="presets, solvers, or files of models or exports; without it, solve and, where it "
        "fits, max_rate_scheduler",
    )
    parser.add_argument(
        "--memory", type=int, default=100, metavar="SLOTS", help="of the average; default: 100"
    )
    reporting.add_outputs(parser)
    parser.add_argument(
        "-o", "--output", type=Path, help="also write the last method's fair allocations"
    )
    actual.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Print the long-run rates of each method, as it is and made fair."""
    reporting.check_figures([args.plot])
    if args.output:
        check_output(args.output, actual.inputs(args))
    problem, scoring = actual.observed_and_actual(actual.read_for(args.methods, args), args)
    methods = args.methods or [name for name in _USUAL if SOLVERS[name].serves(problem)]
    table = compare_fairness(problem, methods, args.memory, actual=scoring)
    rows = json.dumps(table.rows(), indent=1)
    print(rows if args.json else table.to_latex() if args.latex else table)
    if args.plot:
        table.plot(args.plot, title=repr(problem))
    if args.output:
        name, last = table.popitem()
        write_array(args.output, last.power)
        print(f"wrote the allocations of {name} to {args.output}", file=sys.stderr)
