"""Model cards: what a preset was trained on, and its scores beside the baselines."""

import json
import platform
from pathlib import Path
from typing import Any

from rrmzoo.evaluation.comparing import compare
from rrmzoo.evaluation.tables import markdown_table
from rrmzoo.presets.preset import CARD_FILE, Preset, Trial
from solvers.registry import SOLVERS
from solvers.support.atomic import written_whole
from solvers.support.parallel import THREADS

CARD_SEED = 2027
"""Draws the trials. No recipe trains on it."""
_SHOWN = ("water_filling", "wmmse", "solve")
_KEPT = ("relative", "outage", "seconds_per_sample")


def _networks(preset: Preset, model: Any) -> dict[str, Any]:
    """Return the model, and what shows how much of its score was learned."""
    import keras

    keras.utils.set_random_seed(CARD_SEED)
    networks = {"network": model, "untrained": preset.build()}
    for name, attributes in model.ABLATIONS.items():
        networks[name] = model.clone()
        for attribute, value in attributes.items():
            setattr(networks[name], attribute, value)
    return networks


def _score(networks: dict[str, Any], trial: Trial) -> dict[str, Any]:
    problem = trial.draw(trial.samples, CARD_SEED)
    shown = [name for name, solver in SOLVERS.items() if solver.baseline] + list(_SHOWN)
    shown = [name for name in shown if SOLVERS[name].serves(problem)]
    methods = networks | {name: name for name in (*shown, trial.yardstick)}
    scores = {
        row["method"]: {key: row[key] and float(f"{row[key]:.5g}") for key in _KEPT if key in row}
        for row in compare(problem, methods, yardstick=trial.yardstick)
    }
    facts = ("name", "yardstick", "samples", "left_out")
    return {fact: getattr(trial, fact) for fact in facts} | {"scores": scores}


def make_card(preset: Preset, model: Any) -> dict[str, Any]:
    """Score `model` on the preset's trials and return its card."""
    keywords = preset.trials[0].draw(1, CARD_SEED).keywords()
    networks = _networks(preset, model)
    return {
        "preset": preset.name,
        "summary": preset.summary,
        "source": preset.source,
        "problem": preset.problem.NAME,
        "parameters": model.count_params(),
        "training": preset.training,
        "snr_range_db": list(preset.snr_range_db),
        "scenario_limits": {k: v for k, v in keywords.items() if isinstance(v, float | str)},
        "timed_on": f"{THREADS} {platform.machine()} CPU cores",
        "trials": [_score(networks, trial) for trial in preset.trials],
    }


def save_card(card: dict[str, Any], folder: Path) -> None:
    """Write a card into a preset folder."""
    with written_whole(folder / CARD_FILE) as draft:
        draft.write_text(json.dumps(card, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def _cell(score: dict[str, Any] | None) -> str:
    if score is None or score["relative"] is None:
        return "–"
    outage = f" ({100 * score['outage']:.1f})" if "outage" in score else ""
    return f"{100 * score['relative']:.2f}{outage}"


def card_table(card: dict[str, Any]) -> str:
    """Return a card's trials as a Markdown table: per cent of the yardstick, then outage."""
    trials = card["trials"]
    methods = list(dict.fromkeys(name for trial in trials for name in trial["scores"]))
    timed = [n for n in ("network", "solve", "wmmse") if all(n in t["scores"] for t in trials)]
    methods = [name for name in methods if any(name != trial["yardstick"] for trial in trials)]
    rows = [
        [
            trial["name"] + (" (left out of training)" if trial["left_out"] else ""),
            trial["yardstick"],
            *(_cell(trial["scores"].get(name)) for name in methods),
            " / ".join(f"{1e6 * trial['scores'][n]['seconds_per_sample']:,.1f}" for n in timed),
        ]
        for trial in trials
    ]
    return markdown_table(["channels", "% of", *methods, f"µs: {' / '.join(timed)}"], rows)
