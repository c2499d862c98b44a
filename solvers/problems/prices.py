"""What interference costs a receiver, over arrays."""

from solvers.arrays import Tensor


def interference_price(signal: Tensor, disturbance: Tensor, weight: Tensor = 1.0) -> Tensor:
    """Return π = −∂(w·ln(1 + S/D))/∂D = w·S/(D·(S + D)) (Huang, Berry and Honig, 2006).

    That is the weighted nats which a receiver with signal S loses to one more unit of noise plus
    interference D. Transmitter j's power then costs the others Σ_k π_k·cross[k, j] a unit.
    """
    return weight * signal / (disturbance + signal) / disturbance
