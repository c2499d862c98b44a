"""Write docs/presets.md from the model cards.

python scripts/presets_page.py
"""

import itertools
from pathlib import Path

from rrmzoo.evaluation.cards import card_table
from rrmzoo.presets.preset import Preset
from rrmzoo.presets.registry import PRESETS
from solvers.problems import PROBLEMS

PAGE = Path(__file__).parents[1] / "docs" / "presets.md"
INTRODUCTION = """# Presets

`python scripts/presets_page.py` writes this page from the model cards, and
`python scripts/train.py PRESET --score-only --ship` measures a card. In Python, a card is
`rrmzoo.load(name).card`.

A score is the network alone, after projection, as a percentage of the named solver's mean
objective on draws that training never saw. For `power` objectives, lower is better. With minimum
rates it covers the draws on which both are feasible, and the outage in % follows in brackets.
"Untrained" is the same network before training, and so shows what its built-in steps achieve. Times
are microseconds a sample in one batch, on {machine}, with oneDNN off. Processors differ
between cards, so compare times only within a row. Papers 1 and 2 are
[the two that the zoo reproduces](departures.md).
"""


def _family(presets: list[Preset]) -> str:
    first = presets[0]
    lines = [f"## {first.model}", "", f"Problem `{first.problem.NAME}`; source: {first.source}."]
    told = ""
    for preset in presets:
        card = preset.card()
        if card["training"] != told:
            told = card["training"]
            lines += ["", told]
        low, high = card["snr_range_db"]
        facts = f"{card['parameters']:,} parameters; median SNRs of {low:g} to {high:g} dB"
        lines += ["", f"**`{preset.name}`**: {preset.summary}. {facts}.", "", card_table(card)]
    return "\n".join(lines) + "\n"


def page() -> str:
    """Return the page: our networks first, then the papers' by problem."""
    order = list(PROBLEMS.values())
    presets = sorted(
        PRESETS.values(), key=lambda p: (p.source != "ours", order.index(p.problem), p.model)
    )
    families = [_family(list(group)) for _, group in itertools.groupby(presets, lambda p: p.model)]
    return "\n".join([INTRODUCTION.format(machine=presets[0].card()["timed_on"]), *families])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
