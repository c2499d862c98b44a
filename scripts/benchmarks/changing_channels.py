"""Serving while retraining, memory over many calls, and the paper's ageing case.

`python -m benchmarks.changing_channels`, from `scripts/`, watches the memory over a million calls.
"""

import time
from collections.abc import Iterator

import numpy as np
import psutil

import rrmzoo
import solvers
from benchmarks.shared.timing import Row
from rrmzoo import ageing
from rrmzoo.ageing.paper import STILL_SAMPLES

SECONDS = 90
"""How long the online allocator has after the channels change."""
_CALL_SAMPLES = 10
_CALL_SECONDS = 0.01
_SCORED_SECONDS = 5
_PER_SECOND = round(_CALL_SAMPLES / _CALL_SECONDS)


def online_rows() -> Iterator[Row]:
    """Turn the channels from Rayleigh to ad hoc under 1,000 samples a second, all of them new."""
    case, model = "online wmmse_dnn_k10, Rayleigh to ad hoc", rrmzoo.load("wmmse_dnn_k10")
    feed = rrmzoo.generate("ad-hoc", samples=SECONDS * _PER_SECOND, seed=1)
    powers, waits, times = [], [], []
    with rrmzoo.OnlineAllocator(model) as online:
        online.allocate(rrmzoo.generate("rayleigh", samples=20_000, seed=1))
        change = time.perf_counter()
        for call, rows in enumerate(feed.pieces(_CALL_SAMPLES)):
            time.sleep(max(0.0, change + call * _CALL_SECONDS - time.perf_counter()))
            if (now := time.perf_counter()) - change > SECONDS:
                break
            powers.append(online.allocate(feed[rows]))
            waits.append(time.perf_counter() - now)
            times.append(now - change)
    power = np.concatenate(powers)
    served = feed[: len(power)]
    period = np.repeat(times, _CALL_SAMPLES).astype(int) // _SCORED_SECONDS
    retrained, frozen, wmmse = (
        np.bincount(period, served.sum_rate(chosen))
        for chosen in (power, model.runner.powers(served), solvers.wmmse(served))
    )
    share, lead = 100 * retrained / wmmse, 100 * (retrained - frozen) / wmmse
    reached = np.flatnonzero((share >= 90) & (lead >= 3))
    first = _SCORED_SECONDS * (reached[0] + 1) if reached.size else np.inf
    yield Row(case, "frozen model, % of WMMSE-100", share[-1] - lead[-1])
    yield Row(case, f"% of WMMSE-100 in the last {_SCORED_SECONDS} s", share[-1], "≥ 90")
    yield Row(case, "points above the frozen model", lead[-1], "≥ 3")
    yield Row(case, "seconds until both hold", first, f"≤ {SECONDS}")
    yield Row(case, "swaps", online.swaps)
    yield Row(case, "samples without a feasible answer", (~served.feasible(power)).sum(), "0")
    yield Row(case, "median call, ms", 1e3 * float(np.median(waits)))
    yield Row(case, "longest call, ms", 1e3 * max(waits), "< 500")


def memory_rows(calls: int = 200_000) -> Iterator[Row]:
    """Make single-sample calls while a small model retrains, and watch the resident memory."""
    case, process = f"online, {calls:,} single-sample calls", psutil.Process()
    feed = rrmzoo.generate("single-link", samples=10_000, seed=1, subcarriers=8)
    samples, megabytes = [feed[index] for index in range(len(feed))], []
    model = rrmzoo.models.PowerDNN(8, depth=1, width=16, head="softmax")
    with rrmzoo.OnlineAllocator(model, steps=30) as online:
        for call in range(1, calls + 1):
            online.allocate(samples[call % len(samples)])
            if call % (calls // 10) == 0:
                megabytes.append(process.memory_info().rss / 1e6)
    yield Row(case, "MB after the first tenth", megabytes[0])
    yield Row(case, "MB more at the end", megabytes[-1] - megabytes[0], "about 0")
    yield Row(case, "rounds of retraining", online.rounds)


def ageing_rows() -> Iterator[Row]:
    """Follow the paper's trajectory with its dense network and with its LSTM."""
    trajectory, plan = ageing.paper_trajectory(), ageing.PAPER_RETRAINING
    end = plan.start + plan.rounds * plan.duration
    stages = {
        "standing still": slice(0, STILL_SAMPLES),
        "aged": slice(STILL_SAMPLES, plan.start),
        "while retraining": slice(plan.start, end),
        "recovered": slice(end, None),
    }
    for method in "equal_power", "power_dnn_n32", "power_lstm_n32":
        moving = ageing.follow(method, trajectory).relative[STILL_SAMPLES:].mean()
        yield Row(f"ageing, {method}, frozen", "% of water-filling, moving", 100 * moving)
    for name, lstm in ("dense network", False), ("LSTM", True):
        trace = ageing.follow(ageing.paper_model(lstm), trajectory, "dual", plan)
        for stage, rows in stages.items():
            target = "≥ 99.7" if stage == "recovered" and not lstm else ""
            share = 100 * trace.relative[rows].mean()
            yield Row(f"ageing, {name}, dual model", f"% of water-filling, {stage}", share, target)


def rows() -> Iterator[Row]:
    """Yield every figure."""
    yield from online_rows()
    yield from memory_rows()
    yield from ageing_rows()


if __name__ == "__main__":
    print(*memory_rows(1_000_000), sep="\n")
