"""WMMSE over neighbour lists.

With a link's signal S, disturbance D, direct SNR g and weight w, an iteration multiplies its
amplitude by (w·g/D) / (cost + w·g/D · S/(S + D)), where the cost is Σ π·(cross SNR) over the
receivers that hear it, with their interference prices π.
"""

import numpy as np
from numpy.typing import ArrayLike

from solvers.arrays import FloatArray
from solvers.interference.wmmse import start_fractions
from solvers.problems.prices import interference_price
from solvers.problems.sparse_interference import SparseForm, SparseInterference
from solvers.registry import serves
from solvers.support.options import checked_count, checked_number
from solvers.support.parallel import check_cancelled, for_each_piece

_FAINTEST = 1e-100
"""A smaller amplitude is heard as silence, well before its square is a slow denormal."""


def far_costs(form: SparseForm, price: FloatArray) -> FloatArray:
    """Return the nats (S, K) that each link's full power costs all receivers in the far field."""
    return form.budget * np.mean(price * form.far_snr, axis=-1, keepdims=True)


def iterate(form: SparseForm, start: FloatArray, iterations: int, tol: float = 0.0) -> FloatArray:
    """Return the fractions of the budget, shape (S, K), that WMMSE reaches from `start`."""
    shape, cross = start.shape, form.cross_matrix()
    direct, caused = np.ascontiguousarray(form.direct), cross.T
    amplitude, before, going = np.sqrt(start), -np.inf, np.ones((len(start), 1), bool)
    for _ in range(iterations):
        check_cancelled()
        fraction = np.square(amplitude * (amplitude > _FAINTEST))
        signal = direct * fraction
        disturbance = 1.0 + (cross @ fraction.ravel()).reshape(shape) + form.far_field(fraction)
        if tol > 0:
            rate = np.sum(form.weights * form.capacity(signal / disturbance), -1, keepdims=True)
            going, before = going & (rate - before > tol), rate
            if not going.any():
                break
        price = interference_price(signal, disturbance, form.weights)
        cost = (caused @ price.ravel()).reshape(shape) + far_costs(form, price)
        wanted = amplitude * form.weights * direct / disturbance
        stepped = wanted / np.maximum(cost + price * direct, np.maximum(wanted, 1e-300))
        amplitude = np.where(going, stepped, amplitude)
    return np.square(amplitude)


@serves(SparseInterference, name="wmmse")
def wmmse_sparse(
    problem: SparseInterference,
    iterations: int = 100,
    tol: float = 0.0,
    start: ArrayLike | None = None,
) -> FloatArray:
    """Return watts, shape (S, K). The arguments are those of `solvers.wmmse`."""
    iterations, tol = checked_count("iterations", iterations, 0), checked_number("tol", tol)
    first, power = start_fractions(problem, start), np.empty(problem.power_shape)

    def work(rows: slice) -> None:
        piece = problem[rows]
        power[rows] = piece.to_watts(iterate(piece.form(), first[rows], iterations, tol))

    for_each_piece(problem, work, grain=2**14 // problem.shape[1])
    return problem.as_given(power)
