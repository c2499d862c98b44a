"""`rrmzoo generate`."""

import argparse
import sys
from pathlib import Path
from typing import Any

from rrmzoo.channels.options import option_types
from rrmzoo.channels.scenarios import SCENARIOS, generate
from rrmzoo.cli.own_objective import named_objective
from rrmzoo.files import check_output


def _options() -> dict[str, tuple[type, list[str]]]:
    """Return each option's type and the scenarios that take it."""
    options: dict[str, tuple[type, list[str]]] = {}
    for scenario, function in SCENARIOS.items():
        for name, types in option_types(function).items():
            options.setdefault(name, (types[0], []))[1].append(scenario)
    return options


def add_scenario(parser: argparse.ArgumentParser) -> None:
    """Add the scenario, and a flag for every option of every scenario."""
    parser.add_argument("scenario", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    group = parser.add_argument_group("sizes and settings, each with the scenarios that take it")
    for name, (kind, scenarios) in _options().items():
        how: Any = {"action": argparse.BooleanOptionalAction} if kind is bool else {"type": kind}
        group.add_argument(f"--{name.replace('_', '-')}", help=", ".join(scenarios), **how)


def settings(args: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords of `generate` that the flags give."""
    given = {name: getattr(args, name) for name in ("samples", "seed", *_options())}
    given["objective"] = args.objective and named_objective(args.objective)
    return {name: value for name, value in given.items() if value is not None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the output and the scenario."""
    parser.add_argument("-o", "--output", type=Path, required=True, help="an .npz file")
    add_scenario(parser)


def run(args: argparse.Namespace) -> None:
    """Draw and save a problem."""
    check_output(args.output, [], [".npz"])
    problem = generate(args.scenario, **settings(args))
    problem.save(args.output)
    print(f"wrote {problem!r} to {args.output}", file=sys.stderr)
