"""Time and score every feature beside its best alternative, in one run.

python scripts/benchmark.py                          every suite, as a table
python scripts/benchmark.py water_filling -o out.csv   one suite, also as CSV
"""

import argparse
import csv
import importlib
import os
import pkgutil
import platform
from dataclasses import fields
from pathlib import Path

import benchmarks
from benchmarks.shared.timing import Row

from rrmzoo.cli.main import guarded
from rrmzoo.files import check_output
from solvers.support.atomic import written_whole

SUITES = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.ispkg]


def run(args: argparse.Namespace) -> None:
    """Print each row as it is measured."""
    if args.output:
        check_output(args.output, [], [".csv"])
    print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}")
    measured = []
    for suite in args.suites or SUITES:
        print(f"\n{suite}")
        for row in importlib.import_module(f"benchmarks.{suite}").rows():
            print(
                f"  {row.case:<52} {row.measure:<40} {row.value:>11.5g}  {row.target}", flush=True
            )
            measured.append((suite, row.case, row.measure, f"{row.value:.5g}", row.target))
    if args.output:
        with (
            written_whole(args.output) as draft,
            draft.open("w", encoding="utf-8", newline="") as f,
        ):
            csv.writer(f, lineterminator="\n").writerows(
                [("suite", *(field.name for field in fields(Row))), *measured]
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.csv")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}; choose from {', '.join(SUITES)}")
    raise SystemExit(guarded(run, arguments))
