"""The proof of a one-step bound: the inequalities used, their multipliers, and why the rest is not negative.

docs/reduction.md has the mathematics.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.reduction import reduce_claim
from stepcert_proofs.kernel.vectors import gradient_point
from stepcert_proofs.language.expressions import ONE, ZERO, Expr, number, symbol, total
from stepcert_proofs.language.statement import parse_claim
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.rendering.letters import Letters
from stepcert_proofs.rendering.lines import EQUAL, NOT_NEGATIVE, Display, Line, Math, Piece, listed, summed
from stepcert_proofs.rendering.signs import Signs
from stepcert_proofs.rendering.statements import unrolled_line
from stepcert_theory.assumptions import SAMPLE_CLASSES

_m, _L = symbol("m"), symbol("L")
_TIMES = Math("#*@", r"#\, @")


def _times(weight: Expr, quantity: Math | Expr) -> list[Math | Expr]:
    return [] if weight == ZERO else [quantity if weight == ONE else _TIMES(weight, quantity)]


class _Proof:
    def __init__(self, certificate: Certificate) -> None:
        self.statement = statement = parse_claim(certificate.claim)
        self.reduction, self.letters = reduce_claim(statement), Letters.of(statement)
        self.signs = Signs(implication_of(statement), certificate.arguments, self.letters)
        self.blocks = [
            [list(map(self.signs.factored, row)) for row in block] for block in self.reduction.blocks
        ]
        self.say, self.math = self.letters.line, self.letters.math
        self.sign = "positive" if statement.contracts else "not negative"

    def inequality(self, name: str) -> tuple[Line, Math]:
        """Why a quantity is not negative, and the quantity."""
        if name == "samples":
            samples, z = SAMPLE_CLASSES[self.statement.assume], self.letters["z"]
            lowest = samples.lowest(_m, _L)
            first = self.letters["G"] + (Expr("neg", lowest * z) if lowest.op == "symbol" else -lowest * z)
            quantity = self.math("$E<@, L*$z - $G>", r"\mathbb{E}\langle @, L $z - $G\rangle")
            return self.say(f"Since {samples.meaning},"), quantity(first)
        why, text, latex = {
            "interpolation": (
                "Since the mean loss is m-strongly convex and L-smooth,",
                "<$g - m*$z, L*$z - $g>",
                r"\langle $g - m $z, L $z - $g\rangle",
            ),
            "noise": (
                "Since the trace of a covariance is at most `d` times its norm,",
                "d*(S + C*$r + C*$r^2) - $E|$xi|^2",
                r"d (S + C $r + C $r^2) - \mathbb{E}\|$xi\|^2",
            ),
            "maximum": ("Since two maxima differ by at most the largest difference,", "$N - $b", "$N - $b"),
        }[name]
        return self.say(why), self.math(text, latex)

    def identity(self, rest: list[Math | Expr], left: str) -> Iterator[Line]:
        terms: list[Math | Expr] = []
        stem = self.letters.fresh("T R U")
        for name, multiplier in self.reduction.multipliers.items():
            if (weight := self.signs.factored(multiplier)) != ZERO:
                (why, quantity), slack = self.inequality(name), symbol(f"{stem.name}{len(terms) + 1}")
                yield from (why, Display(NOT_NEGATIVE(EQUAL(slack, quantity)), "."))
                terms.append(weight * slack)
        at_one = ", at a rate of 1" + " and with no offset" * (self.statement.family == "sgd-moment")
        proviso = at_one if self.statement.contracts else ""
        yield self.say(f"Let `Delta` be the right side of the claim minus {left}{proviso}. Expanding gives")
        yield from summed(self.letters["Delta"], [*terms, *rest])

    def curvature(self) -> Iterator[Line]:
        """The coefficient of the squared distance, which is linear in the curvature along it."""
        low, high = (block[0][0] for block in self.reduction.blocks)
        slope = simplified((high - low) / (_L - _m))
        at = self.math("$c(@) = @", "$c(@) = @")
        h = self.letters["h"]
        linear = simplified(low - slope * _m) + (-(slope.args[0] * h) if slope.op == "neg" else slope * h)
        inner = self.math("<$g, $z> = $h*|$z|^2", r"\langle $g, $z\rangle = $h \|$z\|^2")
        bounds = self.math("m <= $h <= L", r"m \le $h \le L")
        yield Line("By strong convexity and smoothness, ", inner, " for some ", bounds, ". Put")
        yield Display(at(h, linear), ".")

    def ends(self) -> list[Math]:
        at = self.math("$c(@) = @", "$c(@) = @")
        return [at(end, block[0][0]) for end, block in zip((_m, _L), self.blocks, strict=True)]

    def certified(self, claim: str, numbers: Sequence[Math | Expr]) -> Iterator[Line]:
        yield self.say(claim)
        yield from (Display(item, "." if n == len(numbers) else ",") for n, item in enumerate(numbers, 1))
        reasons = self.signs.lines()
        yield Line(f"They are {self.sign}, and no multiplier is negative", ":" if reasons else ".")
        yield from reasons

    def minors(self) -> list[Expr]:
        return list(dict.fromkeys(self.signs.factored(c.args[1]) for c in self.reduction.block_conditions))

    def q_learning(self) -> Iterator[Line]:
        yield self.say(
            "Let `N` be the largest difference between the tables, `y` their difference at one entry, and "
            "`b` the difference of their two maxima at the sampled next state."
        )
        after = self.math("(1 - eta)*$y + eta*gamma*$b", r"(1 - \eta) $y + \eta \gamma $b")
        yield Line("The rewards cancel, so after the step the difference at this entry is ", after, ".")
        N, y, eta = self.letters["N"], self.letters["y"], symbol("eta")
        rest = (self.statement.rate - eta * symbol("gamma")) * N - (1 - eta) * y
        yield from self.identity([rest], "this difference")
        yield from self.certified(
            "The terms in `N` and `y` are linear in `y`, which lies between minus `N` and `N`. "
            "At the two ends they are `N` times the numbers",
            [block[0][0] for block in self.blocks],
        )
        yield self.say("This holds at each entry and outcome, and also with the two runs swapped.")
        if self.statement.contracts:
            yield self.say("So one may take for `rho` one minus the smaller of the two numbers.")

    def moment(self) -> Iterator[Line]:
        statement, r = self.statement, self.letters["r"]
        yield self.say(
            "Let `z` be the iterate minus the optimum, `g` the mean gradient there, and `xi` the noise, "
            "which has the mean 0."
        )
        after = self.math(
            "$E $r+^2 = |$z - eta*$g|^2 + eta^2*$E|$xi|^2",
            r"\mathbb{E}\,${r}_+^2 = \|$z - \eta $g\|^2 + \eta^2 \mathbb{E}\|$xi\|^2",
        )
        yield Line("Then ", after, ".")
        yield from self.curvature()
        noise = symbol("eta") ** 2 * symbol("d")
        constant = simplified(statement.offset - noise * symbol("S"))
        linear, square = noise * symbol("C"), self.math("$c($h)*$r^2", r"$c($h)\, $r^2")
        yield from self.identity([square, total([-(linear * r), constant])], "its left side")
        if not statement.contracts:
            yield from self.certified(
                "The other terms are linear in `h`, so it is enough to take `h` equal to `m` and to `L`. "
                "There they are quadratics in `r`, whose leading coefficients, constant terms and "
                "discriminants divided by minus 4 are",
                self.minors(),
            )
            return
        yield from self.certified("The function `c` is linear, with the ends", self.ends())
        least = self.math("$epsilon = min(1, $c(m), $c(L))", r"$epsilon = \min(1, $c(m), $c(L))")
        epsilon = self.letters["epsilon"]
        young = Expr("<=", linear * r, epsilon * r**2 / 2 + linear**2 / (2 * epsilon))
        found = (
            EQUAL(self.letters["rho"], 1 - epsilon / 2),
            EQUAL(self.letters["K"], noise * symbol("S") + linear**2 / (2 * epsilon)),
        )
        yield Line("Let ", least, ". Since ", young, ", the claim holds with ", *listed(found), ".")

    def contraction(self) -> Iterator[Line]:
        statement, states = self.statement, list(map(symbol, self.statement.update))
        point = gradient_point(statement.update)
        at = self.math("$z = @", "$z = @")(total(simplified(point[x.name]) * x for x in states))
        mean = self.math("$g = $E $G", r"$g = \mathbb{E}\,$G")
        yield Line("Let each state stand for the difference between the two runs.")
        yield self.say("Where the gradient is taken, they differ by ", at, ".")
        yield self.say("Let `G` be the difference of their gradients for one sample, and ", mean, ".")
        noise = self.letters["G"] - self.letters["g"]
        batch: list[Piece] = [", and a batch divides its second moment by ", statement.batch] * (
            statement.batch != ONE
        )
        yield Line("The noise ", noise, " has the mean 0, so its cross terms vanish", *batch, ".")
        if states[1:]:
            yield from self.several_states(states)
        else:
            yield from self.curvature()
            term = self.math("$c($h)*|@|^2", r"$c($h)\, \|@\|^2")(states[0])
            yield from self.identity([term], "its left side")
            yield from self.certified("The function `c` is linear, with the ends", self.ends())
        if statement.contracts:
            yield self.say("So `Delta` is at least a fixed positive multiple of `V`, which gives `rho`.")

    def split(self) -> Iterator[Line]:
        math = self.math
        inner = math("<$g - m*$z, L*$z - $g> >= 0", r"\langle $g - m $z, L $z - $g\rangle \ge 0")
        offset = math("$y = $g - (m + L)*$z/2", "$y = $g - (m + L) $z/2")
        near = math("|$y| <= (L - m)*|$z|/2", r"\|$y\| \le (L - m) \|$z\|/2")
        yield Line(
            "Strong convexity and smoothness give ", inner, ", which says that ", offset, " has ", near, "."
        )
        yield self.say(
            "So ",
            math("$g = $H*$z", "$g = $H $z"),
            " for a symmetric matrix `H` with eigenvalues between `m` and `L`: take ",
            math("(m + L)/2", "(m + L)/2"),
            " times the identity, plus ",
            math("|$y|/|$z|", r"\|$y\|/\|$z\|"),
            " times a reflection that turns `z` towards `y`, if `y` is not 0. Put",
        )
        yield Display(
            math(
                "$X($p, $q) = <$p, L*$q - $H*$q>/(L - m) and $Y($p, $q) = <$p, $H*$q - m*$q>/(L - m)",
                r"$X($p, $q) = \frac{\langle $p, L $q - $H $q\rangle}{L - m}, \quad "
                r"$Y($p, $q) = \frac{\langle $p, $H $q - m $q\rangle}{L - m}",
            ),
            ",",
        )
        yield self.say("or, if `m` equals `L`, let `X` be the inner product and `Y` be 0.")
        parts = math(
            "<$g, $q> = m*$X($z, $q) + L*$Y($z, $q)", r"\langle $g, $q\rangle = m $X($z, $q) + L $Y($z, $q)"
        )
        yield Line("Both forms are positive semidefinite, their sum is the inner product, and ", parts, ".")

    def several_states(self, states: list[Expr]) -> Iterator[Line]:
        yield from self.split()
        terms = []
        for form, block in zip("XY", self.blocks, strict=True):
            for j, k in combinations_with_replacement(range(len(states)), 2):
                value = self.math(f"${form}(@, @)", f"${form}(@, @)")(states[j], states[k])
                terms += _times(self.signs.factored(block[j][k] * number(1 + (j != k))), value)
        yield from self.identity(terms, "its left side")
        kind = "leading minors" if self.statement.contracts else "principal minors"
        yield from self.certified(
            "The coefficients of `X` form a symmetric matrix, with each mixed one halved, and so do those of "
            "`Y`. The entrywise products of two semidefinite matrices have a sum that is not negative. "
            f"So it is enough to look at the {kind} of these two matrices, which are",
            self.minors(),
        )


def proof_lines(certificate: Certificate) -> Iterator[Line]:
    proof = _Proof(certificate)
    families = {
        "sgd-contraction": proof.contraction,
        "sgd-moment": proof.moment,
        "q-contraction": proof.q_learning,
    }
    yield from families[certificate.claim.family]()
    yield unrolled_line(proof.statement)
