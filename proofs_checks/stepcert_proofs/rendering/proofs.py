"""The proof of a one-step bound: the inequalities used, and their multipliers."""

from collections.abc import Iterator
from itertools import islice

from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.reduction import Matrix, Reduction, reduce_claim
from stepcert_proofs.kernel.vectors import gradient_point
from stepcert_proofs.language.expressions import ZERO, Expr, symbol, total
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.notation import printing
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.rendering.lines import Line, Math
from stepcert_proofs.rendering.signs import sign_lines
from stepcert_proofs.rendering.statements import unrolled_line
from stepcert_theory.assumptions import SAMPLE_CLASSES

_MOST_IDENTITIES, _LONGEST_IDENTITY = 16, 240
_TIMES = Math("# * @", r"# \cdot @")
_INTERPOLATION = Math("<g - m*z, L*z - g>", r"\langle g - m z, L z - g\rangle")


def _inequality(name: str, statement: Statement) -> tuple[Math, str]:
    """A quantity that is ≥ 0, and why."""
    if name == "samples":
        samples = SAMPLE_CLASSES[statement.assume]
        lowest = samples.lowest(symbol("m"), symbol("L"))
        first = symbol("G") + (
            Expr("neg", lowest * symbol("z")) if lowest.op == "symbol" else -lowest * symbol("z")
        )
        return Math("E<@, L*z - G>", r"\mathbb{E}\langle @, L z - G\rangle")(first), samples.meaning
    return {
        "interpolation": (_INTERPOLATION, "the mean loss is m-strongly convex and L-smooth"),
        "noise": (
            Math(
                "(d*(S + C*r + C*r^2) - E|noise|^2)",
                r"\left(d (S + C r + C r^2) - \mathbb{E}\|\varepsilon\|^2\right)",
            ),
            "a trace is at most d times the norm",
        ),
        "maximum": (Math("(N - b)", "(N - b)"), "two maxima differ by at most the sup norm"),
    }[name]


def _notation(statement: Statement) -> list[Line]:
    z, g, X, Y = map(symbol, "zgXY")
    if statement.family == "q-contraction":
        parts = Math("N = X + Y", "N = X + Y"), " and ", X - Y, ", with ", Math("X, Y >= 0", r"X, Y \ge 0")
        return [
            Line("Write the sup distance and the difference at one entry as ", *parts, "."),
            Line(
                "Let ",
                symbol("b"),
                " be the difference of the two maxima at the next state; the rewards cancel.",
            ),
        ]
    if statement.family == "sgd-moment":
        unit = symbol("e"), " a unit vector along ", z
        first = Line("Let ", z, " be the error, ", g, " the mean gradient and ", *unit, ".")
    else:
        point = gradient_point(statement.update)
        at = Math("z = @", "z = @")(total(point[x] * symbol(x) for x in statement.update))
        gradients = symbol("G"), " of the sample gradients, and ", Math("g = E G", r"g = \mathbb{E}\,G")
        first = Line(
            "Take differences between the runs: ", at, " where the gradient is taken, ", *gradients, "."
        )
    if len(reduce_claim(statement).blocks[0]) == 1:
        curvature = Math("<g, z> = h*|z|^2", r"\langle g, z\rangle = h \|z\|^2")
        return [first, Line("Write ", curvature, ", so that ", Math("m <= h <= L", r"m \le h \le L"), ".")]
    split = Math("<g, a> = m*X(z, a) + L*Y(z, a)", r"\langle g, a\rangle = m X(z, a) + L Y(z, a)")
    forms = "The inner product is a sum of semidefinite forms ", X, " and ", Y
    return [first, Line(*forms, " with ", split, " for every ", symbol("a"), ".")]


def _matrix_term(block: Matrix, form: str, basis: list[Expr]) -> Math:
    rows = "; ".join(", ".join(map(printing.text, row)) for row in block)
    cells = r" \\ ".join(" & ".join(map(printing.latex, row)) for row in block)
    return Math(
        f"[{rows}] . {form}[{', '.join(map(printing.text, basis))}]",
        rf"\begin{{pmatrix}} {cells} \end{{pmatrix}} \bullet {form}[{', '.join(map(printing.latex, basis))}]",
    )


def _rest(statement: Statement, reduction: Reduction) -> tuple[list[Line], str]:
    """What is left once the inequalities are subtracted, and the sign that it needs."""
    first, second = ([[simplified(entry) for entry in row] for row in block] for block in reduction.blocks)
    sign = "positive" if statement.contracts else "not negative"
    if statement.family == "q-contraction":
        terms = [
            _TIMES(b[0][0], symbol(form)) for b, form in ((first, "X"), (second, "Y")) if b[0][0] != ZERO
        ]
        return [Line(term, indent=1) for term in terms], f"the factors of X and Y are {sign}"
    basis = list(map(symbol, statement.update if statement.family == "sgd-contraction" else "ze"))
    if len(first) == 1:
        term = Math("c(h)*|@|^2", r"c(h)\, \|@\|^2")(basis[0])
        ends = Math("c(m) = @", "c(m) = @")(first[0][0]), " and ", Math("c(L) = @", "c(L) = @")(second[0][0])
        return [Line(term, ", for the linear function with ", *ends, ".", indent=1)], f"both ends are {sign}"
    lines = [
        Line(_matrix_term(block, form, basis), indent=1) for block, form in ((first, "X"), (second, "Y"))
    ]
    dot = Line("Here a dot sums the entrywise products with the Gram matrix of the form.")
    kind = "definite" if statement.contracts else "semidefinite"
    return [*lines, dot], f"both matrices are positive {kind} by their minors"


def proof_lines(certificate: Certificate) -> Iterator[Line]:
    statement = parse_claim(certificate.claim)
    reduction, implication = reduce_claim(statement), implication_of(statement)
    yield from _notation(statement)
    proviso = ""
    if statement.contracts:
        covered = " and up to terms that an offset covers" if statement.family == "sgd-moment" else ""
        proviso = f", at a rate of 1{covered},"
    yield Line(f"The right side minus the left{proviso} is the sum of")
    for name, multiplier in reduction.multipliers.items():
        if (weight := simplified(multiplier)) != ZERO:
            quantity, why = _inequality(name, statement)
            yield Line(_TIMES(weight, quantity), f"   (not negative: {why})", indent=1)
    rest, needed = _rest(statement, reduction)
    yield from rest
    signs = f"No multiplier is negative, and {needed}"
    identities = list(islice(sign_lines(certificate.arguments, implication.contexts()), _MOST_IDENTITIES + 1))
    if len(identities) > _MOST_IDENTITIES or any(len(line.text) > _LONGEST_IDENTITY for line in identities):
        yield Line(f"{signs}; the identities that show it are long, and stand in the certificate.")
    elif identities:
        yield Line(f"{signs}, by the hypotheses and these identities:")
        yield from identities
    else:
        yield Line(f"{signs}, by the hypotheses.")
    yield unrolled_line(statement)
