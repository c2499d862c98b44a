"""`graph_net` after a minute's fine-tuning on objectives that its training never saw."""

from collections.abc import Iterator

import rrmzoo
import solvers
from benchmarks.shared.timing import Row
from solvers.arrays import Namespace, Tensor

SAMPLES, SCORED, SEARCHED = 20_000, 500, 20


def satisfaction(xp: Namespace, rates: Tensor, power: Tensor) -> Tensor:
    """A utility that saturates, less the watts."""
    return xp.sum(xp.tanh(rates / 2) - 0.2 * power, axis=-1)


def harmonic_mean(xp: Namespace, rates: Tensor, power: Tensor) -> Tensor:
    """Of the rates, each raised by a trifle."""
    return 1.0 / xp.mean(1.0 / (rates + 0.01), axis=-1)


def download_time(xp: Namespace, rates: Tensor, power: Tensor) -> Tensor:
    """Minimised: a delay that falls with the rate, and the watts."""
    return xp.sum(1.0 / (rates + 0.3) + 0.1 * power, axis=-1)


def missed_demand(xp: Namespace, rates: Tensor, power: Tensor) -> Tensor:
    """Negative: minus the squared shortfall from 3 bit/s/Hz."""
    return -xp.sum(xp.square(xp.maximum(3.0 - rates, 0.0)), axis=-1) - 1.0


def root_rate_per_watt(xp: Namespace, rates: Tensor, power: Tensor) -> Tensor:
    """A fair kind of energy efficiency."""
    return xp.sum(xp.sqrt(rates + 0.01), axis=-1) / xp.sum(power + 0.5, axis=-1)


OBJECTIVES = [
    solvers.Objective(function, minimised=function is download_time)
    for function in (satisfaction, harmonic_mean, download_time, missed_demand, root_rate_per_watt)
]


def rows() -> Iterator[Row]:
    """Tune on ad hoc channels with 10 links, and score on other draws with 10 and with 30."""
    model = rrmzoo.load("graph_net")
    for objective in OBJECTIVES:
        training = rrmzoo.generate("ad-hoc", samples=SAMPLES, seed=1).replace(objective=objective)
        tuned = rrmzoo.finetune(model, training, minutes=1, verbose=False)
        for links in (10, 30):
            drawn = rrmzoo.generate("ad-hoc", samples=SCORED, seed=2, links=links)
            problem, case = drawn.replace(objective=objective), f"{objective}, K = {links}"
            network, full, best = rrmzoo.compare(problem, [tuned, "equal_power", "solve"])
            (slsqp,) = rrmzoo.compare(problem[:SEARCHED], ["slsqp"])
            target = "≤ 101" if objective.minimised else "≥ 99"
            yield Row(case, "fine-tuned, % of solve", 100 * network["relative"], target)
            yield Row(case, "full power, % of solve", 100 * full["relative"])
            yield Row(case, "one SLSQP run, % of solve", 100 * slsqp["relative"])
            for name, row, goal in (("one SLSQP run", slsqp, "≥ 100"), ("solve", best, "")):
                ratio = row["seconds_per_sample"] / network["seconds_per_sample"]
                yield Row(case, f"speed over {name}", ratio, goal)
