"""The scalar part of a certificate: coefficients in factors, and why each factor has its sign."""

from collections.abc import Collection, Mapping

from stepcert_proofs.kernel.context import Implication, alternatives
from stepcert_proofs.kernel.polynomials import Poly, content, key, opaque_ratios
from stepcert_proofs.kernel.proofs import Arguments
from stepcert_proofs.language.expressions import ZERO, Expr, replaced, symbol
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import expanded, simplified
from stepcert_proofs.rendering.arguments import Branch, Writer
from stepcert_proofs.rendering.factors import Factors
from stepcert_proofs.rendering.letters import Letters
from stepcert_proofs.rendering.lines import EQUAL, Line, Math, listed


class Signs:
    """The arguments for an implication, in words. `letters` knows the names that are taken."""

    def __init__(self, implication: Implication, arguments: Arguments, letters: Letters) -> None:
        self.implication, self.arguments, self.letters = implication, arguments, letters
        self.contexts = implication.contexts()
        self.ratios, self.factors = self.contexts[0].ratios, Factors()
        for argument, context in zip(arguments, self.contexts, strict=True):
            self.factors.learn(argument, context)
        goals = implication.goals
        self._zeros = [g.args[0] for g in goals if g.args[1] == ZERO and Expr("<=", ZERO, g.args[0]) in goals]

    def factored(self, expr: Expr) -> Expr:
        """In the factors whose signs `lines` gives."""
        return (
            simplified(expr) if expr.branches else self.factors.written(self.ratios, *self.ratios.ratio(expr))
        )

    def _assumed_zeros(self, expr: Expr) -> list[Poly]:
        """Its factors that are 0 by the hypotheses."""
        factors = [] if expr.branches else [f for f, _ in self.ratios.ratio(expr)[0].factor()[1]]
        return [f for f in factors if all({key(f), key(-f)} <= c.facts.keys() for c in self.contexts)]

    def equations(self) -> list[Math]:
        """The goals that something is both at most 0 and at least 0, each as its shortest equation."""
        found: dict[frozenset[str], Math] = {}
        for rest in self._zeros:
            ratios = opaque_ratios(rest) if rest.branches else self.ratios
            whole = ratios.ratio(rest)[0]
            poly = [*self._assumed_zeros(rest), whole / content(whole)][0]
            sides = (ratios.ring.from_dict({e: c for e, c in p.terms() if c > 0}) for p in (poly, -poly))
            left, right = (expanded(ratios, side) for side in sides)
            found.setdefault(frozenset(map(text, (left, right))), EQUAL(left, right))
        return list(found.values())

    def lines(
        self, restated: Collection[Expr] = (), watched: Mapping[Expr, Expr] = {}, indent: int = 1
    ) -> list[Line]:
        """A goal that the reader has not seen `factored` must be among those that are `restated`."""
        stem = self.letters.spare("omega sigma chi").name
        radicals = [meaning for meaning in self.ratios.meanings.values() if meaning.op == "sqrt"]
        roots = {root: symbol(f"{stem}{n}" if radicals[1:] else stem) for n, root in enumerate(radicals, 1)}
        found = []
        for root, name in roots.items():
            radicand = replaced(root.args[0], roots)
            found.append(Line("Write ", name, " for ", Expr("sqrt", radicand), ".", indent=indent))
        plain = [rest for rest in self._zeros if self._assumed_zeros(rest)]
        settled = [Expr("<=", *sides) for rest in plain for sides in ((rest, ZERO), (ZERO, rest))]
        writer = Writer(self.implication.goals, self.factors, self.ratios, roots, restated, settled, watched)
        options = alternatives(self.implication.hypotheses)
        for argument, context, option in zip(self.arguments, self.contexts, options, strict=True):
            if options[1:]:
                own = [c for c in option if any(c not in other for other in options)] or option
                found.append(Line("Where ", *listed(own), ":", indent=indent))
            writer.argument(argument, context, branch := Branch(indent + bool(options[1:]), {}))
            found += writer.told(branch, needed=bool(options[1:]))
        return found


def inequality_lines(implication: Implication, arguments: Arguments) -> list[Line]:
    """The whole proof of inequalities between numbers."""
    signs = Signs(implication, arguments, Letters(implication.variables))
    return signs.lines(restated=implication.goals, indent=0)
