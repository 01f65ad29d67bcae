"""The passes of `sums`, compiled, with columns in SIMD lanes.

Each takes several steps for one load and store of its running sums. No column sees another, and
nothing is reordered, so a column's result does not depend on its neighbours.
"""

import numpy as np

from numerics.compiling import kernel
from numerics.intervals.sums import Floats, Rows


@kernel(fastmath={"contract"})
def bridge_sums(
    rows: Rows, origin: Floats, unit: Floats, mean: Floats, seen: int, stride: int
) -> tuple[Floats, Floats, Floats, Floats]:
    n, d = rows.shape
    last, squares, weighted = np.zeros(d), np.zeros(d), np.zeros(d)
    marked = np.empty(((seen + n) // stride - seen // stride, d))
    t, marks, next_mark = 0, 0, stride - seen % stride
    while t < n:
        step = float(seen + t + 1)
        if t + 4 <= min(n, next_mark):
            x0, x1, x2, x3 = rows[t], rows[t + 1], rows[t + 2], rows[t + 3]
            for j in range(d):
                s0 = last[j] + ((x0[j] - origin[j]) * unit[j] - mean[j])
                s1 = s0 + ((x1[j] - origin[j]) * unit[j] - mean[j])
                s2 = s1 + ((x2[j] - origin[j]) * unit[j] - mean[j])
                s3 = s2 + ((x3[j] - origin[j]) * unit[j] - mean[j])
                last[j] = s3
                squares[j] += s0 * s0 + s1 * s1 + s2 * s2 + s3 * s3
                weighted[j] += step * s0 + (step + 1) * s1 + (step + 2) * s2 + (step + 3) * s3
            t += 4
        else:
            for j in range(d):
                last[j] += (rows[t, j] - origin[j]) * unit[j] - mean[j]
                squares[j] += last[j] * last[j]
                weighted[j] += step * last[j]
            t += 1
        if t == next_mark:
            for j in range(d):
                marked[marks, j] = last[j]
            marks += 1
            next_mark += stride
    return last, squares, weighted, marked


@kernel()
def batch_sums(rows: Rows, origin: Floats, size: int) -> Floats:
    n, d = rows.shape
    sums = np.zeros((n // size, d))
    for batch in range(n // size):
        total, start, stop = sums[batch], batch * size, (batch + 1) * size
        for t in range(start, stop - 3, 4):
            x0, x1, x2, x3 = rows[t], rows[t + 1], rows[t + 2], rows[t + 3]
            for j in range(d):
                o = origin[j]
                total[j] += ((x0[j] - o) + (x1[j] - o)) + ((x2[j] - o) + (x3[j] - o))
        for t in range(stop - size % 4, stop):
            for j in range(d):
                total[j] += rows[t, j] - origin[j]
    return sums


@kernel(fastmath={"contract"})
def windowed_products(rows: Rows, origin: Floats, mean: Floats, cosines: Floats, sines: Floats) -> Floats:
    n, d = rows.shape
    width = len(cosines) // 2
    flat, with_cos, with_sin, total = np.zeros(d), np.zeros(d), np.zeros(d), np.zeros(d)
    t, phase = 0, 0
    while t < n:
        c0, s0 = cosines[phase], sines[phase]
        # Half a period ago the waves had the other sign, so the step that leaves is added to their sums.
        if t >= width and t + 1 < n and phase + 1 < 2 * width:
            c1, s1 = cosines[phase + 1], sines[phase + 1]
            new0, new1, old0, old1 = rows[t], rows[t + 1], rows[t - width], rows[t + 1 - width]
            for j in range(d):
                y0, gone0 = (new0[j] - origin[j]) - mean[j], (old0[j] - origin[j]) - mean[j]
                y1, gone1 = (new1[j] - origin[j]) - mean[j], (old1[j] - origin[j]) - mean[j]
                f0 = flat[j] + (y0 - gone0)
                a0, b0 = with_cos[j] + c0 * (y0 + gone0), with_sin[j] + s0 * (y0 + gone0)
                f1, a1, b1 = f0 + (y1 - gone1), a0 + c1 * (y1 + gone1), b0 + s1 * (y1 + gone1)
                flat[j], with_cos[j], with_sin[j] = f1, a1, b1
                total[j] += y0 * (f0 - y0 + c0 * a0 + s0 * b0) + y1 * (f1 - y1 + c1 * a1 + s1 * b1)
            taken = 2
        else:
            new0, old0, leaving = rows[t], rows[max(t - width, 0)], 1.0 if t >= width else 0.0
            for j in range(d):
                y0, gone0 = (new0[j] - origin[j]) - mean[j], leaving * ((old0[j] - origin[j]) - mean[j])
                flat[j] += y0 - gone0
                with_cos[j] += c0 * (y0 + gone0)
                with_sin[j] += s0 * (y0 + gone0)
                total[j] += y0 * (flat[j] - y0 + c0 * with_cos[j] + s0 * with_sin[j])
            taken = 1
        t += taken
        phase = 0 if phase + taken == 2 * width else phase + taken
    return total
