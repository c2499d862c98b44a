import csv
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "reproduce.py"


def quick_table4(folder):
    command = [sys.executable, SCRIPT, "table4", "--quick", "-o", folder]
    subprocess.run(command, check=True, capture_output=True)
    with (folder / "table4.quick.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_quick_run_measures_only_the_points_that_are_missing(tmp_path):
    first = quick_table4(tmp_path)
    assert [row["hidden layers"] for row in first] == ["1", "5"]
    for row in first:
        assert float(row["random power %"]) < float(row["network %"]) < 100
    assert not (tmp_path / "table4.csv").exists()
    assert not (tmp_path / "points" / "full").exists()

    lost, kept = sorted((tmp_path / "points" / "quick").iterdir())
    lost.unlink()
    written = kept.stat().st_mtime_ns
    second = quick_table4(tmp_path)

    assert kept.stat().st_mtime_ns == written
    assert second[1] == first[1]
    assert lost.exists()
    assert float(second[0]["network %"]) == pytest.approx(float(first[0]["network %"]), abs=0.002)
