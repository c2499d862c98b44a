"""ITLinQ's one pass over the links."""

from numpy.typing import NDArray

from solvers.support.compiling import kernel


@kernel
def schedule(
    gain: NDArray,
    noise: NDArray,
    max_power: NDArray,
    order: NDArray,
    limit: NDArray,
    on: NDArray,
    stop: NDArray,
) -> None:
    """Admit link k, in `order`, if INR[k, j] and INR[j, k] ≤ limit[k] for every j admitted so far.

    INR[rx, tx] is gain[rx, tx]·max_power[tx]/noise[rx]. `gain` has shape (S, K, K), `stop` is
    non-zero once the caller has been interrupted, and the others have shape (S, K). A link with a
    negative `limit` stays off. `on` starts False, and `order` is overwritten.
    """
    for s in range(len(gain)):
        admitted = 0
        for k in order[s]:
            if limit[s, k] < 0 or stop[0]:
                continue
            for j in order[s, :admitted]:
                heard = gain[s, k, j] / noise[s, k] * max_power[s, j]
                caused = gain[s, j, k] / noise[s, j] * max_power[s, k]
                if max(heard, caused) > limit[s, k]:
                    break
            else:
                on[s, k], order[s, admitted] = True, k
                admitted += 1
