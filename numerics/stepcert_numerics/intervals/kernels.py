"""The passes of `sums`, compiled, with columns in SIMD lanes.

Each takes several steps for one load and store of its running sums. No column sees another, and
nothing is reordered, so a column's result does not depend on its neighbours.
"""

import numpy as np

from stepcert_numerics.compiling import kernel
from stepcert_numerics.intervals.sums import Floats, Rows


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
        # Half a period ago the waves had the other sign, so the step that leaves is added to their sums.
        new, old, leaving = rows[t:], rows[t - width if t >= width else t :], 1.0 if t >= width else 0.0
        if t + 4 <= n and phase + 4 <= (width if phase < width else 2 * width):
            c = cosines[phase], cosines[phase + 1], cosines[phase + 2], cosines[phase + 3]
            s = sines[phase], sines[phase + 1], sines[phase + 2], sines[phase + 3]
            for j in range(d):
                f, a, b, added = flat[j], with_cos[j], with_sin[j], 0.0
                for k in range(4):
                    y, gone = (new[k, j] - origin[j]) - mean[j], (old[k, j] - origin[j]) - mean[j]
                    both = y + leaving * gone
                    f, a, b = f - leaving * gone, a + c[k] * both, b + s[k] * both
                    added += y * (f + c[k] * a + s[k] * b)
                    f += y
                flat[j], with_cos[j], with_sin[j] = f, a, b
                total[j] += added
            taken = 4
        else:
            for j in range(d):
                y, gone = (new[0, j] - origin[j]) - mean[j], leaving * ((old[0, j] - origin[j]) - mean[j])
                with_cos[j] += cosines[phase] * (y + gone)
                with_sin[j] += sines[phase] * (y + gone)
                total[j] += y * (flat[j] - gone + cosines[phase] * with_cos[j] + sines[phase] * with_sin[j])
                flat[j] += y - gone
            taken = 1
        t += taken
        phase = 0 if phase + taken == 2 * width else phase + taken
    return total
