"""The price of interference, for every compiled solver."""

from typing import Any

from solvers.support.compiling import kernel


@kernel
def interference_price(weight: Any, signal: Any, disturbance: Any) -> Any:
    """Return the weighted rate, in nats, that a receiver loses to one more unit of interference.

    With signal S and disturbance D (noise plus interference), as in Huang, Berry and Honig (2006):

        π = −∂/∂D w·ln(1 + S/D) = w·S / ((S + D)·D).

    A transmitter pays Σ π·(cross gain) for a unit of power. For another objective than the sum
    rate, w is its derivative by the receiver's rate. The arguments are numbers or lanes.
    """
    return weight * (signal / (signal + disturbance)) / disturbance
