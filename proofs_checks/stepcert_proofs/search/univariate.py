"""A polynomial seen as one in a single variable, with polynomials in the others as coefficients."""

from collections.abc import Sequence

from stepcert_proofs.kernel.polynomials import Poly, times


def degree(poly: Poly, x: int) -> int:
    return max(int(poly.degrees()[x]), 0)


def coefficients(poly: Poly, x: int) -> list[Poly]:
    """From the constant term up."""
    variable, found = poly.context().gen(x), []
    for _ in range(degree(poly, x) + 1):
        poly, low = divmod(poly, variable)
        found.append(low)
    return found


def pseudo_divide(poly: Poly, divisor: Poly, x: int, scale: Poly) -> tuple[int, Poly, Poly]:
    """k, q, r with scaleᵏ·poly = q·divisor + r and r of lower degree; `scale` is ± the lead."""
    lead, variable = coefficients(divisor, x)[-1], poly.context().gen(x)
    k, q = 0, poly * 0
    while (excess := degree(poly, x) - degree(divisor, x)) >= 0:
        term, left = divmod(top := coefficients(poly, x)[-1], lead)
        if not left.is_zero():
            k, q, poly, term = k + 1, times(q, scale), times(poly, scale), top * (scale / lead)
        term = term * variable**excess
        q, poly = q + term, poly - times(term, divisor)
    return k, q, poly


def _convolved(a: Sequence[Poly], b: Sequence[Poly]) -> list[Poly]:
    result = [a[0] * 0] * (len(a) + len(b) - 1)
    for i, p in enumerate(a):
        for j, q in enumerate(b):
            result[i + j] = result[i + j] + times(p, q)
    return result


def in_basis(poly: Poly, x: int, first: Poly, second: Poly) -> tuple[Poly, list[Poly]]:
    """W, q with Wⁿ·poly = Σ qₖ·firstᵏ·secondⁿ⁻ᵏ, for `first` and `second` linear in x (Bernstein form)."""
    (b, a), (e, c, *_) = coefficients(first, x), [*coefficients(second, x), poly * 0]
    *lower, top = coefficients(poly, x)
    # In the basis (second, first), W·x is (−b, e) and W is (a, −c).
    result, width_power = [top], [poly.context().constant(1)]
    for coefficient in reversed(lower):
        width_power = _convolved(width_power, [a, -c])
        result = [
            r + times(coefficient, w) for r, w in zip(_convolved(result, [-b, e]), width_power, strict=True)
        ]
    return times(a, e) - times(b, c), result
