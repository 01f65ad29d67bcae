"""Quotients of polynomials written in factors that a proof shows not to be negative."""

from functools import reduce
from operator import mul

from flint import fmpq

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.checker import conclusion
from stepcert_proofs.kernel.context import Context, Fact
from stepcert_proofs.kernel.polynomials import Poly, Ratios, key
from stepcert_proofs.language.expressions import Expr, number
from stepcert_proofs.notation.simplifying import expanded


def scaled(scale: fmpq, top: list[Expr], bottom: list[Expr] | None = None) -> Expr:
    size = reduce(mul, top, number(abs(int(scale.p)))) / reduce(mul, bottom or [], number(int(scale.q)))
    return size if scale >= 0 else -size


class Factors:
    """Which way round a factor is written is a matter of style: the value is the same."""

    def __init__(self) -> None:
        self._nonnegative: set[str] = set()  # in some case, at least

    def learn(self, step: proofs.Argument | proofs.Proof, context: Context) -> None:
        self._nonnegative |= context.facts.keys()
        match step:
            case proofs.Lemma(proof, then):
                self.learn(proof, context)
                self.learn(then, context.assuming(conclusion(proof, context.facts)))
            case proofs.Split(on, first, second):
                self.learn(first, context.assuming(Fact(on, False)))
                self.learn(second, context.assuming(Fact(-on, True)))
            case proofs.Conclusions(inner) | proofs.Product(inner):
                for proof in inner:
                    self._nonnegative.add(key(conclusion(proof, context.facts).poly))
                    self.learn(proof, context)

    def _sign(self, factor: Poly) -> int:
        plus, minus = (key(factor * sign) in self._nonnegative for sign in (1, -1))
        if plus == minus:
            plus = min(factor.terms(), key=lambda term: sum(term[0]))[1] > 0
        return 1 if plus else -1

    def written(self, ratios: Ratios, top: Poly, bottom: Poly) -> Expr:
        (above, raised), (below, lowered) = top.factor(), bottom.factor()
        scale, factors = above / below, list[tuple[Poly, int]]()
        for factor, power in [*((f, int(e)) for f, e in raised), *((f, -int(e)) for f, e in lowered)]:
            sign = self._sign(factor)
            scale *= sign ** abs(power)
            factors.append((factor * sign, power))
        factors.sort(key=lambda pair: (len(pair[0]), pair[0].degrees()[::-1]))
        if scale < 0 and (sums := [n for n, (f, e) in enumerate(factors) if e % 2 and min(f.coeffs()) < 0]):
            n = next((n for n in sums if key(factors[n][0]) not in self._nonnegative), sums[-1])
            scale, factors[n] = -scale, (-factors[n][0], factors[n][1])
        sides = ([expanded(ratios, f) ** abs(e) for f, e in factors if e * side > 0] for side in (1, -1))
        return scaled(scale, *sides)
