"""The flags with which `compare` and `sweep` choose their methods and show their rows."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

from rrmzoo.evaluation.results import Comparison, Sweep
from rrmzoo.files import check_output

FIGURES = (".png", ".pdf", ".svg")


def add_arguments(parser: argparse.ArgumentParser, methods_required: bool) -> None:
    """Add the methods, the yardstick and the outputs."""
    otherwise = "" if methods_required else "; without it, all that fit and are quick"
    parser.add_argument(
        "--methods",
        nargs="+",
        metavar="METHOD",
        required=methods_required,
        help=f"presets, solvers, or files of models, exports or allocations{otherwise}",
    )
    parser.add_argument("--yardstick", default="solve", metavar="METHOD", help="default: solve")
    add_outputs(parser)


def add_outputs(parser: argparse.ArgumentParser) -> None:
    """Add the ways to show the rows."""
    printed = parser.add_mutually_exclusive_group()
    printed.add_argument("--json", action="store_true", help="print JSON instead of a table")
    printed.add_argument("--latex", action="store_true", help="print a LaTeX table")
    parser.add_argument("--plot", type=Path, metavar="OUT.png", help="also save a chart")


def check_figures(paths: Iterable[Path | None]) -> None:
    """Refuse, before any work, a figure that could not be written."""
    for path in filter(None, paths):
        check_output(path, [], FIGURES)


def report(table: Comparison | Sweep, args: argparse.Namespace, title: str) -> None:
    """Print the rows, and save their chart if asked."""
    print(json.dumps(table, indent=1) if args.json else table.to_latex() if args.latex else table)
    if args.plot:
        table.plot(args.plot, title=title)
