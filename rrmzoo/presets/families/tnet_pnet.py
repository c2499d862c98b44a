"""The presets `d2d_rate`, `d2d_efficiency` and `d2d_power`."""

import functools

from rrmzoo.presets.preset import Phase, Preset, Trial, scenario
from solvers.problems import D2D
from solvers.problems.d2d import OBJECTIVES

_AIMS = {"rate": "Most sum rate", "efficiency": "Most energy efficiency", "power": "Least power"}


def preset(
    objective: str, pairs: int = 2, channels: int = 2, layers: int = 4, width: int = 100
) -> Preset:
    """Return the second paper's network for one objective."""
    sizes = {"pairs": pairs, "channels": channels, "objective": objective}
    draw = scenario("underlay", **sizes)
    return Preset(
        name=f"d2d_{objective}",
        summary=f"{_AIMS[objective]} for {pairs} D2D pairs on {channels} channels",
        source="paper 2, III-B",
        model="TnetPnet",
        config=sizes | {"layers": layers, "width": width, "ordered": True},
        problem=D2D,
        sizes=(1 + pairs, 1 + pairs, channels),
        objectives=(objective,),
        training=(
            "Without labels, on fresh underlay draws of 30 to 70 m. Beyond the paper: pairs and "
            "channels are sorted by strength; the graph projects onto the interference limit and "
            "scales the pairs to their minimum rates; and the loss is the logarithm of the "
            "objective after that, with a penalty for a rate that is still short."
        ),
        snr_range_db=(12, 32),
        phases=(Phase(20_000, 2e-3, ((draw, 256),)),),
        trials=(
            Trial("underlay, 30 to 70 m", draw, samples=10_000),
            *(
                Trial(f"underlay, {side} m", scenario("underlay", side=side, **sizes))
                for side in (30, 50, 70)
            ),
        ),
    )


ENTRIES = tuple(functools.partial(preset, objective) for objective in OBJECTIVES)
