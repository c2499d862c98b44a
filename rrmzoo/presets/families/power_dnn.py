"""The presets `power_dnn_n32` to `power_dnn_n512`."""

from functools import partial

from rrmzoo.presets.draws import SPREAD_BUDGETS, with_spread_budgets, with_tenth_budget
from rrmzoo.presets.preset import Phase, Preset, Trial, scenario
from solvers.problems import SingleLink


def preset(subcarriers: int = 32, depth: int = 5, width: int = 300) -> Preset:
    """Return the dense network for one link of `subcarriers` subcarriers."""
    draw = scenario("single-link", subcarriers=subcarriers, trajectory=4)
    steps = 4_000 if subcarriers <= 64 else 8_000
    return Preset(
        name=f"power_dnn_n{subcarriers}",
        summary=f"Water-filling for one link of {subcarriers} subcarriers",
        source="paper 1, V-B",
        model="PowerDNN",
        config={"subcarriers": subcarriers, "depth": depth, "width": width, "head": "softmax"},
        problem=SingleLink,
        sizes=(subcarriers,),
        training=(
            "The paper's layers, with three departures: inputs are ln(1 + SNR), not linear gains; "
            "a softmax replaces the leaky ReLU, so the budget is spent exactly; and training is on "
            "the logarithm of the rate, not on water-filling labels with equation 12. Fresh "
            "`single-link` draws over all (L, M) pairs, rotated along the band, for a fixed number "
            f"of steps. {SPREAD_BUDGETS} Hidden layers of equal width start as the identity."
        ),
        snr_range_db=(12, 33),
        phases=(Phase(steps, 1e-3, ((with_spread_budgets(draw), 128),)),),
        trials=(
            Trial("single-link", draw, "water_filling", samples=4000),
            Trial("a tenth of the budget", with_tenth_budget(draw), "water_filling"),
        ),
    )


ENTRIES = tuple(partial(preset, subcarriers=count) for count in (32, 64, 128, 256, 512))
