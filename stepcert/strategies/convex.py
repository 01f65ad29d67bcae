"""Strongly convex finite sums, quadratic or not, whose samples need not be convex."""

import numpy as np
from hypothesis import strategies as st

from stepcert.strategies import parts
from stepcert_proofs.simulated.losses import Loss


def strongly_convex_losses(
    *,
    min_dimension: int = 1,
    max_dimension: int = 4,
    min_samples: int = 2,
    max_samples: int = 5,
    min_curvature: float = 0.5,
    max_curvature: float = 2.0,
    quadratic: bool | None = None,
    convex_samples: bool | None = None,
) -> st.SearchStrategy[Loss]:
    """Losses that meet Assumptions 3.3 and 3.4, with their constants `m`, `L`, `S` and `C`.

    The Hessian of the mean loss stays between the two curvatures. If they are equal, only the
    samples can be non-quadratic. `convex_samples=False` makes at least one sample non-convex.
    """
    parts.check_range("curvature", min_curvature, max_curvature)
    return _losses(
        parts.counts("dimension", min_dimension, max_dimension),
        parts.counts("samples", min_samples, max_samples, floor=2),
        (min_curvature, max_curvature),
        parts.flags(quadratic),
        parts.flags(convex_samples),
    )


@st.composite
def _losses(
    draw: st.DrawFn,
    dimensions: st.SearchStrategy[int],
    counts: st.SearchStrategy[int],
    curvatures: tuple[float, float],
    quadratic: st.SearchStrategy[bool],
    convex_samples: st.SearchStrategy[bool],
) -> Loss:
    d, weights = draw(dimensions), draw(counts.flatmap(parts.laws))
    least, most = curvatures
    bends = not draw(quadratic)
    mean_c = bends * (most - least) * draw(parts.numbers(0.25, 1))
    basis = draw(parts.rotations(d))
    mean_H = basis * [draw(parts.numbers(least, max(least, most - mean_c))) for _ in range(d)] @ basis.T

    H = parts.centred(draw(parts.arrays(len(weights), d, d)), weights)
    H += H.swapaxes(1, 2)
    c = bends * draw(parts.additive_noises(weights, d))
    # Departures from the mean that are no larger than the least curvature keep every sample convex.
    size = max(1.0, (np.linalg.norm(H, 2, axis=(1, 2)) + np.abs(c).max(axis=1)).max())
    scale = least * draw(parts.numbers(0.125, 1)) / size
    H, c = mean_H + scale * H, mean_c + scale * c
    if not draw(convex_samples):
        # Move curvature along one direction from the first sample to the second, past zero.
        direction = basis[:, 0]
        moved = (direction @ H[0] @ direction + draw(parts.numbers(least / 4, most))) * weights[0]
        H[0] -= moved / weights[0] * np.outer(direction, direction)
        H[1] += moved / weights[1] * np.outer(direction, direction)

    optimum = 2 * draw(parts.arrays(d))
    b = H @ optimum + c * np.tanh(optimum) + draw(parts.additive_noises(weights, d))
    return draw(parts.built(Loss, H=H, b=b, c=c, weights=weights))
