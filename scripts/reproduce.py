"""Rerun the two papers' tables and figures, each into a CSV file and a figure also into a PNG.

python scripts/reproduce.py all --quick -o runs/papers    a rough pass, into NAME.quick.csv
python scripts/reproduce.py table1 -o runs/papers         one experiment in full, into table1.csv

A run goes on from the points that DIR/points already holds. Names with d2d are paper 2's.
"""

import argparse
import importlib
import os
from pathlib import Path

from rrmzoo.cli.main import guarded

_PROGRAMS = {
    "single_link": ("table1", "table2", "table3", "table4", "table5", "figure3"),
    "ageing": ("figure6", "figure7"),
    "ofdma": ("figure10",),
    "interference": ("figure5", "figure12", "figure13", "figure14", "figure15"),
    "multi_cell": ("figure17", "figure18", "figure19", "figure20"),
    "d2d": ("d2d_figure4", "d2d_figure5", "d2d_figure6", "d2d_outage", "d2d_timing"),
    "d2d_transfer": ("d2d_transfer",),
}
EXPERIMENTS = {name: program for program, names in _PROGRAMS.items() for name in names}
_THREAD_POOLS = ("OMP_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "TF_NUM_INTRAOP", "TF_NUM_INTEROP")


def run(args: argparse.Namespace) -> None:
    """Measure what is missing, and write each experiment's files."""
    from reproductions.study import Study

    study = Study(args.output, args.quick)
    for name in EXPERIMENTS if args.experiment == "all" else [args.experiment]:
        study.report(getattr(importlib.import_module(f"reproductions.{EXPERIMENTS[name]}"), name))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = [*EXPERIMENTS, "all"]
    parser.add_argument("experiment", choices=names, metavar="EXPERIMENT", help=", ".join(names))
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    parser.add_argument("--quick", action="store_true", help="fewer points and far less training")
    # Times are those of one thread, so that they do not depend on the number of cores.
    os.environ.update({f"{pool}_THREADS": "1" for pool in _THREAD_POOLS})
    raise SystemExit(guarded(run, parser.parse_args()))
