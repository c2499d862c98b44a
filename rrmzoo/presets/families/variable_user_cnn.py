"""The preset `variable_user_cnn`."""

from rrmzoo.presets.draws import SPREAD_BUDGETS, with_spread_budgets, with_tenth_budget
from rrmzoo.presets.preset import Phase, Preset, Trial, scenario
from solvers.problems import OFDMA

_TRAINED_SIZES = ((1, 128), (2, 32), (4, 256), (6, 32), (16, 32))
_GAINS_A_BATCH = 4096


def preset(depth: int = 2, width: int = 16) -> Preset:
    """Return the convolutional network for one OFDMA cell of any size."""
    draws = tuple(
        (
            with_spread_budgets(scenario("ofdma", users=users, subcarriers=count, trajectory=1)),
            _GAINS_A_BATCH // (users * count),
        )
        for users, count in _TRAINED_SIZES
    )
    sizes = [(users, 32) for users in (4, 2, 3, 6, 8, 12, 16)] + [(4, 512), (64, 32)]
    trials = [
        Trial(
            f"ofdma, U = {users}, N = {count}",
            scenario("ofdma", users=users, subcarriers=count, trajectory=1),
            "water_filling",
            samples=500,
        )
        for users, count in sizes
    ]
    weak = Trial("U = 4, a tenth of the budget", with_tenth_budget(trials[0].draw), "water_filling")
    return Preset(
        name="variable_user_cnn",
        summary="Subcarriers and power for any number of users and subcarriers",
        source="paper 1, V-C1 b",
        model="VariableUserCNN",
        config={"depth": depth, "width": width},
        problem=OFDMA,
        sizes=(None, None),
        training=(
            f"The paper gives neither layers nor training. Ours: {depth} convolutions of {width} "
            "filters, 1 user by 3 subcarriers, on logarithmic inputs, each followed by pooling "
            "over users and the band. Without labels: the choice learns to rank the strongest "
            "user first, and the power trains on the logarithm of the rate. Fresh `ofdma` draws "
            f"of 1 to 16 users and 32 to 256 subcarriers. {SPREAD_BUDGETS}"
        ),
        snr_range_db=(23, 44),
        phases=(Phase(1_500, 1e-2, draws),),
        trials=(*trials, weak),
    )


ENTRIES = (preset,)
