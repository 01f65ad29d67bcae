"""A verdict with its reasons: the inequalities used and their multipliers, or the instance that fails."""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from proofs_checks.certificates.checker import implication_of
from proofs_checks.certificates.proofs import Certificate
from proofs_checks.claims import printing
from proofs_checks.claims.expressions import ZERO, Expr, symbol, total
from proofs_checks.claims.polynomials import simplified
from proofs_checks.claims.reduction import Matrix, reduce_claim
from proofs_checks.claims.statement import Statement, parse_claim
from proofs_checks.claims.vectors import gradient_point
from proofs_checks.explaining.lines import Line, Math, escaped
from proofs_checks.explaining.signs import sign_lines
from proofs_checks.explaining.statements import statement_lines, unrolled_line
from theory.assumptions import SAMPLE_CLASSES

if TYPE_CHECKING:
    from proofs_checks.prover.verify import Result

_MOST_IDENTITIES, _LONGEST_IDENTITY = 16, 240
_TIMES = Math("# * @", r"# \cdot @")
_INTERPOLATION = Math("<g - m*z, L*z - g>", r"\langle g - m z, L z - g\rangle")
_FORMS = Math("X", "X"), Math("Y", "Y")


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
    X, Y = _FORMS
    if statement.family == "q-contraction":
        parts = Math("N = X + Y", "N = X + Y"), " and ", Math("X - Y", "X - Y")
        return [
            Line(
                "Write the sup distance and the difference at one entry as ",
                *parts,
                ", with ",
                Math("X, Y >= 0", r"X, Y \ge 0"),
                ".",
            ),
            Line(
                "Let ",
                symbol("b"),
                " be the difference of the two maxima at the next state; the rewards cancel.",
            ),
        ]
    z, g = symbol("z"), symbol("g")
    if statement.family == "sgd-moment":
        first = Line(
            "Let ",
            z,
            " be the error, ",
            g,
            " the mean gradient and ",
            symbol("e"),
            " a unit vector along ",
            z,
            ".",
        )
    else:
        point = gradient_point(statement.update)
        at = Math("z = @", "z = @")(total(point[x] * symbol(x) for x in statement.update))
        first = Line(
            "Take differences between the runs: ",
            at,
            " where the gradient is taken, ",
            symbol("G"),
            " of the sample gradients, and ",
            Math("g = E G", r"g = \mathbb{E}\,G"),
            ".",
        )
    split = Math("<g, a> = m*X(z, a) + L*Y(z, a)", r"\langle g, a\rangle = m X(z, a) + L Y(z, a)")
    return [
        first,
        Line("The inner product is a sum of semidefinite forms ", X, " and ", Y, " with ", split, "."),
    ]


def _block(block: Matrix, form: Math, statement: Statement) -> Math:
    entries = [[simplified(entry) for entry in row] for row in block]
    basis = ", ".join(list(statement.update) if statement.family == "sgd-contraction" else "ze"[: len(block)])
    typeset = ", ".join(printing.latex(symbol(name)) for name in basis.split(", "))
    if statement.family == "q-contraction":
        return _TIMES(entries[0][0], form)
    if len(block) == 1:
        return _TIMES(
            entries[0][0], Math(f"{form.text}({basis}, {basis})", f"{form.latex}({typeset}, {typeset})")
        )
    rows = "; ".join(", ".join(map(printing.text, row)) for row in entries)
    cells = r" \\ ".join(" & ".join(map(printing.latex, row)) for row in entries)
    return Math(
        f"[{rows}] . {form.text}[{basis}]",
        rf"\begin{{pmatrix}} {cells} \end{{pmatrix}} \bullet {form.latex}[{typeset}]",
    )


def proof_lines(certificate: Certificate) -> Iterator[Line]:
    statement = parse_claim(certificate.claim)
    reduction, implication = reduce_claim(statement), implication_of(statement)
    yield from _notation(statement)
    at_one = ", at a rate of 1," if statement.contracts else ""
    rest = (
        ", up to terms that an offset covers,"
        if statement.contracts and statement.family == "sgd-moment"
        else ""
    )
    yield Line(f"The right side minus the left{at_one} is{rest} the sum of")
    for name, multiplier in reduction.multipliers.items():
        if (weight := simplified(multiplier)) != ZERO:
            quantity, why = _inequality(name, statement)
            yield Line(_TIMES(weight, quantity), f"   ({why})", indent=1)
    for block, form in zip(reduction.blocks, _FORMS, strict=True):
        yield Line(_block(block, form, statement), indent=1)
    if len(reduction.blocks[0]) > 1:
        kind = "definite" if statement.contracts else "semidefinite"
        yield Line("Here a dot sums the entrywise products with the Gram matrix of the form.")
        signs = f"The multipliers are not negative, and the matrices are positive {kind} by their minors"
    else:
        signs = "No multiplier is negative" + (
            ", and the last two are positive" if statement.contracts else ""
        )
    identities = list(islice(sign_lines(certificate.arguments, implication.contexts()), _MOST_IDENTITIES + 1))
    if len(identities) > _MOST_IDENTITIES or any(len(line.text) > _LONGEST_IDENTITY for line in identities):
        yield Line(f"{signs}; the identities that show it are long, and stand in the certificate.")
    else:
        yield Line(
            signs,
            ", as each factor on the right is a hypothesis, a square or shown before:" if identities else ".",
        )
        yield from identities
    yield unrolled_line(statement)


def explain(result: "Result") -> list[Line]:
    """Why the claim got its verdict."""
    if result.certificate:
        return list(proof_lines(result.certificate))
    if result.counterexample:
        meaning = "So the one-step bound fails in this distance, which need not mean that the runs diverge."
        return [Line(line) for line in (*result.counterexample.lines(), meaning)]
    return [Line(str(result.reason))]


def latex_document(result: "Result") -> str:
    """The claim and its proof or counterexample, to paste into a paper that loads amsmath and amssymb."""
    sections = {
        f"Claim ({escaped(result.label)}; {result.verdict})": statement_lines(parse_claim(result.claim)),
        "Proof"
        if result.certificate
        else "Counterexample"
        if result.counterexample
        else "Undecided": explain(result),
    }
    return "\n".join(
        f"\\paragraph{{{title}.}}\n" + " \\newline\n".join(rf"\mbox{{}}{line.latex}" for line in lines) + "\n"
        for title, lines in sections.items()
    )
