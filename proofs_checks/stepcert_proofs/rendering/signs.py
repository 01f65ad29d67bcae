"""The scalar part of a certificate, written out as identities."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import chain, islice
from operator import mul

from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.checker import conclusion
from stepcert_proofs.kernel.context import Context, Fact, with_fact
from stepcert_proofs.kernel.polynomials import Poly, Ratios, key
from stepcert_proofs.language.expressions import ZERO, Expr, total
from stepcert_proofs.notation.simplifying import expanded, shortest
from stepcert_proofs.rendering.lines import Line, Math

_EQUAL = Math("@ = @", "@ = @")


class _Writer:
    def __init__(self, ratios: Ratios) -> None:
        self.ratios = ratios
        self.written: set[tuple[str, frozenset[str]]] = set()

    def inequality(self, fact: Fact) -> Expr:
        return Expr("<" if fact.strict else "<=", ZERO, shortest(self.ratios, fact.poly))

    def whole(self, poly: Poly) -> Expr:
        """The polynomial in one piece, so that a reader sees which hypothesis it is."""
        expr = expanded(self.ratios, poly)
        return Expr("bracket", expr) if expr.op == "+" else expr

    def term(self, proof: proofs.Proof, facts: Mapping[str, Fact], lemmas: list[proofs.Proof]) -> Expr:
        """The proof as a sum of products of things ≥ 0. Those that need lines of their own join `lemmas`."""
        shown = conclusion(proof, facts).poly
        match proof:
            case proofs.Sum(terms) if shown.total_degree() > 1:
                return total(self.term(term, facts, lemmas) for term in terms)
            case proofs.Product(factors):
                counts = Counter(self.term(factor, facts, lemmas) for factor in factors)
                return reduce(mul, (factor**count for factor, count in counts.items()))
            case proofs.Square(base):
                return self.whole(base) ** 2
        lemmas.append(proof)
        return self.whole(shown)

    def proof(self, proof: proofs.Proof, facts: Mapping[str, Fact], indent: int) -> Iterator[Line]:
        shown = conclusion(proof, facts)
        name = key(shown.poly), frozenset(facts)
        if name in self.written or _is_plain(proof, shown.poly):
            return
        if isinstance(proof, proofs.Cases):
            sides = (Fact(proof.on, False), proof.nonnegative), (Fact(-proof.on, True), proof.negative)
            for side, branch in sides:
                yield Line(
                    "Where ", self.inequality(side), ", also ", self.inequality(shown), ".", indent=indent
                )
                yield from self.proof(branch, with_fact(facts, side), indent + 1)
        elif isinstance(proof, proofs.Absurd):
            yield from self.contradiction(proof.falsehood, facts, indent)
        elif isinstance(proof, proofs.Product):
            for factor in proof.factors:
                yield from self.proof(factor, facts, indent)
        else:
            yield from self.identity(proof, facts, indent)
        self.written.add(name)

    def identity(self, proof: proofs.Proof, facts: Mapping[str, Fact], indent: int) -> Iterator[Line]:
        lemmas: list[proofs.Proof] = []
        left = expanded(self.ratios, conclusion(proof, facts).poly)
        if isinstance(proof, proofs.Quotient):
            left, proof = self.term(proof.multiplier, facts, lemmas) * left, proof.multiple
        terms = proof.terms if isinstance(proof, proofs.Sum) else [proof]
        right = total(self.term(term, facts, lemmas) for term in terms)
        for lemma in lemmas:
            yield from self.proof(lemma, facts, indent)
        yield Line(_EQUAL(left, right), indent=indent)

    def contradiction(
        self, falsehood: proofs.Proof, facts: Mapping[str, Fact], indent: int
    ) -> Iterator[Line]:
        yield from self.proof(falsehood, facts, indent)
        yield Line(
            "This case is empty, or ",
            self.inequality(conclusion(falsehood, facts)),
            " would hold.",
            indent=indent,
        )

    def argument(self, argument: proofs.Argument, context: Context, indent: int) -> Iterator[Line]:
        match argument:
            case proofs.Lemma(proof, then):
                yield from self.proof(proof, context.facts, indent)
                yield from self.argument(then, context.assuming(conclusion(proof, context.facts)), indent)
            case proofs.Split(on, nonnegative, negative):
                for side, branch in ((Fact(on, False), nonnegative), (Fact(-on, True), negative)):
                    lines = self.argument(branch, context.assuming(side), indent + 1)
                    first = list(islice(lines, 1))
                    end = ":" if first else ", the signs are plain."
                    yield from chain(
                        [Line("Where ", self.inequality(side), end, indent=indent)], first, lines
                    )
            case proofs.Contradiction(falsehood):
                yield from self.contradiction(falsehood, context.facts, indent)
            case _:
                for proof in argument.proofs:
                    yield from self.proof(proof, context.facts, indent)


def _is_plain(proof: proofs.Proof, shown: Poly) -> bool:
    """Sums such as L = m + (L − m), or of positive terms alone, are left to the reader."""
    if isinstance(proof, proofs.Sum):
        return shown.total_degree() == 1 or min(shown.coeffs(), default=0) > 0
    return isinstance(proof, proofs.Known | proofs.Constant | proofs.Square)


def sign_lines(arguments: tuple[proofs.Argument, ...], contexts: list[Context]) -> Iterator[Line]:
    writer = _Writer(contexts[0].ratios)
    for n, (argument, context) in enumerate(zip(arguments, contexts, strict=True), start=1):
        if arguments[1:]:
            yield Line(f"Under alternative {n} of the hypotheses:", indent=1)
        yield from writer.argument(argument, context, 1 + bool(arguments[1:]))
