"""The command line in fresh processes: time and peak memory, start-up included."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row, command_rows

JOBS = (
    ("ad-hoc", "--links 10", (1, 10_000, 100_000), ("solve", "interference_net")),
    ("ad-hoc", "--links 1000", (1,), ("solve", "interference_net")),
    ("single-link", "--subcarriers 512", (10_000, 100_000), ("solve", "power_dnn_n512")),
    ("ofdma", "--users 4", (10_000, 100_000), ("solve", "pipeline_u4_n32")),
    ("cellular", "--stations 2", (1_000, 10_000), ("solve", "multicell_net")),
    ("underlay", "--pairs 2", (1_000, 10_000), ("solve", "d2d_net")),
)


def rows() -> Iterator[Row]:
    """Generate each problem at the usual size and ten times that, and allocate it both ways."""
    yield from command_rows("--help", "--help")
    with tempfile.TemporaryDirectory() as folder:
        data, power = Path(folder, "data.npz"), Path(folder, "power.npy")
        for scenario, size, counts, methods in JOBS:
            for samples in counts:
                case = f"{scenario} {size}, {samples:,}"
                words = (scenario, *size.split(), "--samples", samples, "-o", data)
                yield from command_rows(f"generate {case}", "generate", *words)
                for method in methods:
                    target = "< 2,000" if scenario == "ad-hoc" else ""
                    words = (method, data, "-o", power)
                    yield from command_rows(
                        f"{method} on {case}", "allocate", *words, memory_target=target
                    )
        yield from command_rows("compare on the last", "compare", data)
        yield from command_rows("export", "export", "interference_net", "-o", Path(folder, "model"))
