"""Paper 1, V-C2: a network that imitates WMMSE, and a DQN, on Rayleigh and cellular channels."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

import rrmzoo
import solvers
from reproductions import scoring
from reproductions.charts import Chart
from reproductions.study import Result, Row, Study
from reproductions.training import TRAINING_SEED, seeded, train
from rrmzoo.models.power_dqn import PowerDQN
from rrmzoo.models.wmmse_dnn import WmmseDNN
from rrmzoo.training.dqn import Agent, Schedule

CHANNELS = ("rayleigh", "cellular")
_PAPER_DISCOUNT = 0.99
_EARLY_EPISODES, _EARLY_BLOCK, _LATE_BLOCK = 1200, 50, 1000
_RELATIVE = "% of WMMSE's rate"


def _test_set(study: Study, channels: str, links: int) -> Any:
    return rrmzoo.generate(channels, samples=study.size(2000, 300), links=links)


def _scores(model: Any, test: solvers.Problem) -> Row:
    methods = {"network": model, "strongest links": "strongest_links"}
    return {
        "rates": scoring.percentages(test, methods, "wmmse"),
        "µs": scoring.microseconds(model.allocate, test),
    }


def wmmse_dnn(study: Study, channels: str, links: int, scale: str = "linear") -> Row:
    """Train the dense network on WMMSE's powers by their squared error."""
    samples = study.size(50_000, 10_000)
    training = rrmzoo.generate(channels, samples=samples, seed=TRAINING_SEED, links=links)
    model, labels = seeded(WmmseDNN, links, scale=scale), solvers.wmmse(training)
    train(model, training, "mse", training.to_fractions(labels), epochs=study.size(10, 3))
    test = _test_set(study, channels, links)
    return _scores(model, test) | {"WMMSE µs": scoring.microseconds(solvers.wmmse, test)}


def _training_blocks(feed: solvers.Problem, rates: dict[str, list[float]]) -> Row:
    """Return the sum over each block of episodes, for these rates and for the yardsticks."""
    sums = rates | rrmzoo.compare(feed, {"WMMSE": "wmmse"} | scoring.BASELINES).values
    return {name: np.reshape(each, (-1, _EARLY_BLOCK)).sum(axis=1) for name, each in sums.items()}


def dqn_phases(study: Study) -> Row:
    """Play one episode at a time on 10 Rayleigh links, with a gradient step after each."""
    feed = rrmzoo.generate("rayleigh", samples=study.size(3000, 300), seed=TRAINING_SEED)
    episodes = list(Agent.of(seeded(PowerDQN, discount=_PAPER_DISCOUNT)).play(feed))
    rates = {
        "DQN, exploring": [episode.reward for episode in episodes],
        "DQN, predicting": [episode.rate for episode in episodes],
    }
    return {"training": _training_blocks(feed, rates), "ε": [e.epsilon for e in episodes]}


def dqn(study: Study, channels: str, links: int, discount: float = _PAPER_DISCOUNT) -> Row:
    """Learn from rewards with the paper's warm-up and ε, on a new draw in each episode.

    Episodes go side by side to save time: at first with a gradient step for each, then with fewer.
    """
    count = study.size(20_000, 2000)
    feed = rrmzoo.generate(channels, samples=count, seed=TRAINING_SEED, links=links)
    model = seeded(PowerDQN, links, discount=discount)
    agent = Agent.of(model, Schedule(together=10, updates=10))
    rewards = [episode.reward for episode in agent.play(feed[:_EARLY_EPISODES])]
    agent.schedule = dataclasses.replace(agent.schedule, together=40, updates=4)
    for episode in agent.play(feed[_EARLY_EPISODES:]):
        rewards.append(episode.reward)
        agent.learning_rate = agent.schedule.learning_rate * (1 - agent.episodes / count)
    blocks = _training_blocks(feed, {"DQN": rewards})
    return _scores(model, _test_set(study, channels, links)) | {"training": blocks}


def _by_links(study: Study, columns: Callable[[Row, Row, Row], Row]) -> list[Row]:
    """Return the `columns` of each size's settings, its dense network and its DQN."""
    rows = []
    for channels in CHANNELS:
        for links in study.size((5, 10, 20, 30), (5, 10)):
            case: Row = {"channels": channels, "links": links}
            points = (study.point(measure, **case) for measure in (wmmse_dnn, dqn))
            rows.append({"panel": channels, "links": links} | columns(case, *points))
    return rows


def _during_training(point: Row, first: int = 0, stop: int | None = None) -> Row:
    """Return each method's rate over some episodes, in % of WMMSE's on the same draws."""
    blocks = slice(first // _EARLY_BLOCK, stop and stop // _EARLY_BLOCK)
    totals = {name: sum(rates[blocks]) for name, rates in point["training"].items()}
    return {name: 100 * totals[name] / totals["WMMSE"] for name in totals if name != "WMMSE"}


def figure5(study: Study) -> Result:
    """Figure 5: the DQN's warm-up, exploration and convergence."""
    point, rates, chances = study.point(dqn_phases), [], []
    for stop in range(_EARLY_BLOCK, len(point["ε"]) + 1, _EARLY_BLOCK):
        block = _during_training(point, stop - _EARLY_BLOCK, stop)
        rates.append({"panel": _RELATIVE, "episode": stop} | block)
        chance = dict.fromkeys(block) | {"DQN, exploring": point["ε"][stop - 1]}
        chances.append({"panel": "ε, the chance of a random action", "episode": stop} | chance)
    return Result(rates + chances, Chart("episode"))


def figure12(study: Study) -> Result:
    """Figure 12: prediction time against the number of links."""

    def columns(_: Row, dense: Row, agent: Row) -> Row:
        return {"DNN": dense["µs"], "DQN": agent["µs"], "WMMSE": dense["WMMSE µs"]}

    return Result(_by_links(study, columns), Chart("links", "µs a sample", log="xy"))


def figure13(study: Study) -> Result:
    """Figure 13: relative rate, with the DQN averaged over its whole training."""

    def columns(_: Row, dense: Row, agent: Row) -> Row:
        return {"DNN": dense["rates"]["network"]} | _during_training(agent)

    return Result(_by_links(study, columns), Chart("links", _RELATIVE))


def figure14(study: Study) -> Result:
    """Figure 14: the DQN's reward as it trains on 10 links."""
    rows = []
    for channels in CHANNELS:
        paper, myopic = (
            study.point(dqn, channels=channels, links=10, discount=discount)
            for discount in (_PAPER_DISCOUNT, 0.5)
        )
        count = _EARLY_BLOCK * len(paper["training"]["DQN"])
        views = {"the start": (_EARLY_EPISODES, _EARLY_BLOCK), "all": (count, _LATE_BLOCK)}
        for view, (last, block) in views.items():
            for stop in range(block, last + 1, block):
                first, second = (_during_training(p, stop - block, stop) for p in (paper, myopic))
                rates = {"DQN, Γ = 0.99": first.pop("DQN"), "DQN, Γ = 0.5": second["DQN"]} | first
                rows.append({"panel": f"{channels}: {view}", "episode": stop} | rates)
    return Result(rows, Chart("episode", _RELATIVE))


def figure15(study: Study) -> Result:
    """Figure 15: relative rate on new channels, after training."""

    def columns(case: Row, dense: Row, agent: Row) -> Row:
        logarithmic = study.point(wmmse_dnn, scale="log", **case)
        networks = {"DNN": dense, "DQN": agent, "DNN, log input": logarithmic}
        baselines = {name: rate for name, rate in dense["rates"].items() if name != "network"}
        return {name: point["rates"]["network"] for name, point in networks.items()} | baselines

    return Result(_by_links(study, columns), Chart("links", _RELATIVE))
