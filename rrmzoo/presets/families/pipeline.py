"""The preset `pipeline_u4_n32`."""

from rrmzoo.presets.draws import SPREAD_BUDGETS, with_spread_budgets, with_tenth_budget
from rrmzoo.presets.preset import Phase, Preset, Trial, scenario
from solvers.problems import OFDMA


def preset(users: int = 4, subcarriers: int = 32, a_width: int = 200) -> Preset:
    """Return the two networks for one OFDMA cell. A needs more nodes than it has inputs."""
    draw = scenario("ofdma", users=users, subcarriers=subcarriers, trajectory=4)
    return Preset(
        name=f"pipeline_u{users}_n{subcarriers}",
        summary=f"Subcarriers, then power, for {users} users on {subcarriers} subcarriers",
        source="paper 1, V-C1",
        model="Pipeline",
        config={"users": users, "subcarriers": subcarriers, "a_width": a_width, "head": "softmax"},
        problem=OFDMA,
        sizes=(users, subcarriers),
        training=(
            "The paper's layers, with logarithmic inputs, and a softmax in place of B's leaky "
            "ReLU. A and B train together, without the paper's labels: A to rank the strongest "
            "user first, each mistake weighted by the rate that it loses, so its sigmoids are a "
            "ranking and not probabilities; B on the logarithm of the rate of A's users. Fresh "
            "`ofdma` draws over all (L, M) pairs, with users reordered and the band rotated. "
            f"{SPREAD_BUDGETS}"
        ),
        snr_range_db=(23, 44),
        phases=(Phase(5_000, 3e-3, ((with_spread_budgets(draw), 128),)),),
        trials=(
            Trial("ofdma", draw, "water_filling"),
            Trial("a tenth of the budget", with_tenth_budget(draw), "water_filling"),
        ),
    )


ENTRIES = (preset,)
