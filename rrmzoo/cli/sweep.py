"""`rrmzoo sweep`."""

import argparse
import ast
from typing import Any

from rrmzoo.cli import generate, reporting
from rrmzoo.cli.own_objective import named_objective
from rrmzoo.evaluation.sweeping import sweep
from solvers.errors import InputError


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return (
            text.lower() == "true" if text.lower() in ("true", "false") else named_objective(text)
        )


def _axis(text: str) -> tuple[str, list[Any]]:
    name, _, values = text.partition("=")
    if not (name and values):
        raise argparse.ArgumentTypeError(f"write {text} as NAME=VALUES, as in links=5,10")
    return name.replace("-", "_"), [_value(value.strip()) for value in values.split(",")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the scenario with its fixed options, the grid, the methods and the outputs."""
    parser.add_argument(
        "--over",
        nargs="+",
        action="extend",
        type=_axis,
        required=True,
        metavar="NAME=VALUES",
        help="options or problem keywords to vary: snr_db=0,10,20 links=5,10",
    )
    reporting.add_arguments(parser, methods_required=True)
    generate.add_scenario(parser)


def run(args: argparse.Namespace) -> None:
    """Print a row for each point and method."""
    reporting.check_figures([args.plot])
    if len(over := dict(args.over)) < len(args.over):
        raise InputError("--over names an option twice; list all its values at once.")
    fixed = {name: value for name, value in generate.settings(args).items() if name not in over}
    table = sweep(args.scenario, args.methods, over, yardstick=args.yardstick, **fixed)
    reporting.report(table, args, args.scenario)
