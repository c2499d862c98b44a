"""The presets `wmmse_dnn_k10`, `wmmse_dnn_k20` and `wmmse_dnn_k30`."""

from functools import partial

from rrmzoo.presets.preset import Phase, Preset, Trial, scenario
from solvers.problems import Interference


def preset(links: int = 10, widths: tuple[int, ...] = (200, 80, 50)) -> Preset:
    """Return the dense network for `links` interfering links."""
    draw = scenario("rayleigh", links=links)
    strong = scenario("rayleigh", links=links, snr_db=10)
    steps, batch = (20_000, 256) if links <= 10 else (16_000, 128)
    return Preset(
        name=f"wmmse_dnn_k{links}",
        summary=f"Power control for {links} interfering links on Rayleigh channels at 0 dB",
        source="paper 1, V-C2 a",
        model="WmmseDNN",
        config={"links": links, "widths": list(widths), "head": "sigmoid", "sort": True},
        problem=Interference,
        sizes=(links, links),
        training=(
            "The paper's layers, on `rayleigh` at 0 dB, since it does not give its cellular "
            "layout. Departures: inputs are ln(1 + SNR), with links sorted strongest first; a "
            "sigmoid replaces the leaky ReLU; and it trains on the sum rate of fresh draws, with a "
            "fading entropy bonus, not on WMMSE's labels, so it can pass WMMSE."
        ),
        snr_range_db=(-6, 3),
        phases=(Phase(steps, 2e-3, ((draw, batch),)),),
        trials=(
            Trial("Rayleigh 0 dB", draw, "wmmse", samples=4000),
            Trial("Rayleigh 10 dB", strong, "wmmse", samples=1000, left_out=True),
            Trial("ad hoc", scenario("ad-hoc", links=links), "wmmse", samples=1000, left_out=True),
        ),
    )


ENTRIES = tuple(partial(preset, links=count) for count in (10, 20, 30))
