"""The preset `power_lstm_n32`."""

from rrmzoo.presets.draws import SPREAD_BUDGETS, with_spread_budgets, with_tenth_budget
from rrmzoo.presets.preset import Phase, Preset, Trial, scenario
from solvers.problems import SingleLink


def preset(subcarriers: int = 32, history: int = 10, cells: int = 64) -> Preset:
    """Return the recurrent network for one link whose samples are in time order."""
    moving = scenario("single-link", subcarriers=subcarriers)
    still = scenario("single-link", subcarriers=subcarriers, doppler_hz=0.0)
    unordered = scenario("single-link", subcarriers=subcarriers, trajectory=1)
    draws = tuple((with_spread_budgets(draw), 64) for draw in (moving, still, unordered))
    return Preset(
        name=f"power_lstm_n{subcarriers}",
        summary=f"Water-filling for {subcarriers} subcarriers, from {history} steps of history",
        source="paper 1, V-C1 c",
        model="PowerLSTM",
        config={"subcarriers": subcarriers, "history": history, "cells": cells, "head": "softmax"},
        problem=SingleLink,
        sizes=(subcarriers,),
        training=(
            f"The paper leaves the LSTM's width open: it has {cells} cells. Three departures: "
            "inputs are ln(1 + SNR), not linear gains; a softmax replaces the leaky ReLU; and "
            "training is on the logarithm of the rate, not on labels with equation 12. Fresh "
            "`single-link` draws over all (L, M) pairs, rotated along the band, in equal parts "
            f"with a moving user, a still one and unrelated samples. {SPREAD_BUDGETS} The present "
            "gains settle the optimum, so history helps only with stale ones."
        ),
        snr_range_db=(12, 33),
        phases=(Phase(3_000, 3e-3, draws),),
        trials=(
            Trial("moving user, 40 Hz", moving, "water_filling", samples=8000),
            Trial("still user, 0 Hz", still, "water_filling", samples=8000),
            Trial("unrelated samples", unordered, "water_filling"),
            Trial("moving, a tenth of the budget", with_tenth_budget(moving), "water_filling"),
        ),
    )


ENTRIES = (preset,)
