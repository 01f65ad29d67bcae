"""The proof of a one-step bound: the inequalities used, and their multipliers."""

from collections.abc import Iterator

from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.reduction import Matrix, Reduction, reduce_claim
from stepcert_proofs.kernel.vectors import gradient_point
from stepcert_proofs.language.expressions import ZERO, Expr, symbol, total
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.notation import printing
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.rendering.letters import Letters
from stepcert_proofs.rendering.lines import Line, Math
from stepcert_proofs.rendering.signs import Signs
from stepcert_proofs.rendering.statements import unrolled_line
from stepcert_theory.assumptions import SAMPLE_CLASSES

_MOST_IDENTITIES, _LONGEST_IDENTITY = 16, 240
_TIMES = Math("# * @", r"# \cdot @")


def _inequality(name: str, statement: Statement) -> tuple[Math, str]:
    """A quantity that is ≥ 0, and why."""
    letters = Letters.of(statement)
    if name == "samples":
        samples, z = SAMPLE_CLASSES[statement.assume], letters["z"]
        lowest = samples.lowest(symbol("m"), symbol("L"))
        first = letters["G"] + (Expr("neg", lowest * z) if lowest.op == "symbol" else -lowest * z)
        quantity = letters.math("$E<@, L*$z - $G>", r"\mathbb{E}\langle @, L $z - $G\rangle")
        return quantity(first), samples.meaning
    text, latex, why = {
        "interpolation": (
            "<$g - m*$z, L*$z - $g>",
            r"\langle $g - m $z, L $z - $g\rangle",
            "the mean loss is m-strongly convex and L-smooth",
        ),
        "noise": (
            "(d*(S + C*$r + C*$r^2) - $E|$noise|^2)",
            r"\left(d (S + C $r + C $r^2) - \mathbb{E}\|\varepsilon\|^2\right)",
            "a trace is at most d times the norm",
        ),
        "maximum": ("($N - $b)", "($N - $b)", "two maxima differ by at most the sup norm"),
    }[name]
    return letters.math(text, latex), why


def _notation(statement: Statement) -> list[Line]:
    letters = Letters.of(statement)
    math, (z, g, X, Y) = letters.math, (letters[letter] for letter in "zgXY")
    if statement.family == "q-contraction":
        signs = math("$X, $Y >= 0", r"$X, $Y \ge 0")
        parts = math("$N = $X + $Y", "$N = $X + $Y"), " and ", X - Y, ", with ", signs
        maxima = " be the difference of the two maxima at the next state; the rewards cancel."
        return [
            Line("Write the sup distance and the difference at one entry as ", *parts, "."),
            Line("Let ", letters["b"], maxima),
        ]
    if statement.family == "sgd-moment":
        unit = letters["e"], " a unit vector along ", z
        first = Line("Let ", z, " be the error, ", g, " the mean gradient and ", *unit, ".")
    else:
        point = gradient_point(statement.update)
        at = math("$z = @", "$z = @")(total(point[x] * symbol(x) for x in statement.update))
        gradients = letters["G"], " of the sample gradients, and ", math("$g = $E $G", r"$g = \mathbb{E}\,$G")
        first = Line(
            "Take differences between the runs: ", at, " where the gradient is taken, ", *gradients, "."
        )
    if len(reduce_claim(statement).blocks[0]) == 1:
        curvature = math("<$g, $z> = $h*|$z|^2", r"\langle $g, $z\rangle = $h \|$z\|^2")
        return [first, Line("Write ", curvature, ", so that ", math("m <= $h <= L", r"m \le $h \le L"), ".")]
    split = math(
        "<$g, $a> = m*$X($z, $a) + L*$Y($z, $a)", r"\langle $g, $a\rangle = m $X($z, $a) + L $Y($z, $a)"
    )
    forms = "The inner product is a sum of semidefinite forms ", X, " and ", Y
    return [first, Line(*forms, " with ", split, " for every ", letters["a"], ".")]


def _matrix_term(block: Matrix, form: Expr, basis: list[Expr]) -> Math:
    rows = "; ".join(", ".join(map(printing.text, row)) for row in block)
    cells = r" \\ ".join(" & ".join(map(printing.latex, row)) for row in block)
    vectors = ", ".join(map(printing.latex, basis))
    return Math(
        f"[{rows}] . {form.name}[{', '.join(map(printing.text, basis))}]",
        rf"\begin{{pmatrix}} {cells} \end{{pmatrix}} \bullet {printing.latex(form)}[{vectors}]",
    )


def _rest(statement: Statement, reduction: Reduction) -> tuple[list[Line], str]:
    """What is left once the inequalities are subtracted, and the sign that it needs."""
    first, second = ([[simplified(entry) for entry in row] for row in block] for block in reduction.blocks)
    letters = Letters.of(statement)
    blocks = (first, letters["X"]), (second, letters["Y"])
    sign = "positive" if statement.contracts else "not negative"
    if statement.family == "q-contraction":
        terms = [_TIMES(b[0][0], form) for b, form in blocks if b[0][0] != ZERO]
        return [Line(term, indent=1) for term in terms], letters.text(f"the factors of $X and $Y are {sign}")
    moment = statement.family == "sgd-moment"
    basis = [letters["z"], letters["e"]] if moment else list(map(symbol, statement.update))
    if len(first) == 1:
        term = letters.math("$c($h)*|@|^2", r"$c($h)\, \|@\|^2")(basis[0])
        at = letters.math("$c(@) = @", "$c(@) = @")
        ends = at(symbol("m"), first[0][0]), " and ", at(symbol("L"), second[0][0])
        return [Line(term, ", for the linear function with ", *ends, ".", indent=1)], f"both ends are {sign}"
    lines = [Line(_matrix_term(block, form, basis), indent=1) for block, form in blocks]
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
    identities = Signs(implication, certificate.arguments).lines()
    if len(identities) > _MOST_IDENTITIES or any(len(line.text) > _LONGEST_IDENTITY for line in identities):
        yield Line(f"{signs}; the identities that show it are long, and stand in the certificate.")
    elif identities:
        yield Line(f"{signs}, by the hypotheses and these identities:")
        yield from identities
    else:
        yield Line(f"{signs}, by the hypotheses.")
    yield unrolled_line(statement)
