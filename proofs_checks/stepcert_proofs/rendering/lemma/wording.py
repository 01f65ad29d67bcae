"""What the statement and the proof of a lemma share: fresh letters, labels, and tidy expressions."""

from functools import reduce
from operator import mul

from stepcert_proofs.kernel.lemma.space import proof_scope
from stepcert_proofs.language.expressions import ZERO, Expr, names, parts, total
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.language.lemma.scope import Scope
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.notation.printing import text
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.rendering.letters import Letters
from stepcert_proofs.rendering.lines import EQUAL, Math, math

NEXT = Math("@+", "{@}_+")
_MEAN = Math("E(@)", r"\mathbb{E}\,@")


class Names:
    """Our own letters for one lemma. None looks like a name of the user's."""

    def __init__(self, lemma: Lemma) -> None:
        self.lemma, self.premises = lemma, premises(lemma)
        bound = (name for premise in self.premises.values() for name in premise.variables)
        self.letters = Letters([*proof_scope(lemma).roles, *bound])
        self.potential = self.letters.fresh("V Phi Psi W")
        self.rate = self.letters.fresh("rho theta kappa")
        self.time = self.letters.fresh("t k n tau")
        self.gap = self.letters.fresh("Delta D G")
        self.slack = self.letters.fresh("T S R U")

    @property
    def is_random(self) -> bool:
        """Whether the next state is."""
        following = self.lemma.recursion.following if self.lemma.recursion else {}
        return any(map(self.lemma.scope.sources, following.values()))

    def mean(self, potential: Math) -> Math:
        return _MEAN(potential) if self.is_random else potential

    def label(self, assumption: object) -> str:
        return f"(A{self.lemma.assumptions.index(assumption) + 1})"


def _signed(expr: Expr) -> tuple[bool, Expr]:
    return (True, expr.args[0]) if expr.op == "neg" else (False, expr)


def _rebuilt(part: Expr, args: list[Expr], scope: Scope) -> Expr:
    if part.op in ("+", "*", "/") and not names(part):  # a class's constant that is a number
        return min(part, simplified(part), key=lambda form: len(text(form)))
    match part.op:
        case "+":
            return total(args)
        case "neg":
            return -args[0]
        case "*" | "/":
            signs, sizes = zip(*map(_signed, args), strict=True)
            size: Expr = reduce(mul, sizes) if part.op == "*" or ZERO in sizes else sizes[0] / sizes[1]
            return -size if sum(signs) % 2 else size
        case "norm2" | "dot" | "E" if ZERO in args:
            return ZERO
        case "norm2":
            return Expr("norm2", _signed(args[0])[1])
        case "E" if not scope.sources(part):
            return Expr("E", args[0])
    return Expr(part.op, *args)


def tidied(expr: Expr, scope: Scope) -> Expr:
    """The same, with no term that is 0, and with no draws named in a mean over all of them."""
    new: dict[Expr, Expr] = {}
    for part in parts(expr):
        new[part] = _rebuilt(part, [new[arg] for arg in part.args], scope) if part.args else part
    return new[expr]


def comparison(relation: Expr) -> Math:
    return EQUAL(*relation.args) if relation.op == "==" else math(relation)
