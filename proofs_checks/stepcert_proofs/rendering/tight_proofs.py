"""The proofs that a step is the largest and that a rate is tight. docs/reduction.md has the mathematics."""

from collections.abc import Iterator

from stepcert_proofs.kernel.rates import RateCertificate, attainment
from stepcert_proofs.kernel.reduction import determinant, reduce_claim
from stepcert_proofs.kernel.steps import StepCertificate, necessity, side_conditions
from stepcert_proofs.language.expressions import Expr, conjuncts, symbol
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.notation.simplifying import simplified
from stepcert_proofs.rendering.letters import Letters
from stepcert_proofs.rendering.lines import EQUAL, Display, Line, listed
from stepcert_proofs.rendering.proofs import proof_lines
from stepcert_proofs.rendering.signs import Signs
from stepcert_proofs.rendering.statements import statement_lines
from stepcert_proofs.rendering.tightness import worst_instance
from stepcert_theory.assumptions import SAMPLE_CLASSES


def _worst_lines(statement: Statement) -> Iterator[Line]:
    """Instances on which each inequality of the proof is an equation."""
    letters = Letters.of(statement)
    if statement.family == "q-contraction":
        yield letters.line(
            "Take one state, two actions, no reward, and the tables (1, -1) and (0, 0). Then `b` and `N` are "
            "1, and at the two entries `y` is at its two ends."
        )
    elif statement.family == "sgd-moment":
        loss = letters.math("$h*|$z|^2/2", r"$h \|$z\|^2/2")
        noise = "and in each coordinate independent noise of the largest variance that is allowed."
        yield letters.line("Take the loss ", loss, f" with `h` equal to `m` or to `L`, {noise}")
    else:
        lowest = SAMPLE_CLASSES[statement.assume].lowest(symbol("m"), symbol("L"))
        yield letters.line(
            "On the line, take quadratic sample losses whose curvature is ",
            lowest,
            " or `L` and has the mean `m`, or else is always `L`.",
        )
        if len(statement.update) > 1:
            yield letters.line("In the first instance `Y` may be taken as 0, and in the second `X`.")
    yield Line("On these instances each inequality that was given a multiplier is an equation.")


def largest_step_lines(certificate: StepCertificate) -> list[Line]:
    statement = parse_claim(certificate.claim)
    if not conjuncts(statement.when):
        return statement_lines(statement)
    sides = side_conditions(statement)
    strict = [Expr("<", *sides[place].args) for place in certificate.edges]
    where = [" wherever ", *listed(strict)] if strict else []
    broken = f": at each other step, a {worst_instance(statement.family)} breaks the bound."
    condition = listed(conjuncts(statement.when))
    return [*statement_lines(statement), Line("Conversely, one needs ", *condition, *where, broken)]


def largest_step_proof(certificate: StepCertificate) -> Iterator[Line]:
    statement = parse_claim(certificate.claim)
    yield from proof_lines(certificate.bound)
    if not (implication := necessity(statement, certificate.edges)).goals:
        return
    needed = [Expr(c.op, c.args[0], simplified(c.args[1])) for c in reduce_claim(statement).block_conditions]
    yield from (Line(), Line("Now for the converse."), *_worst_lines(statement))
    yield Line("So the bound needs ", *listed([*dict.fromkeys(needed)]), ".")
    yield Line("Put these in place of the condition on the step. They imply it:")
    yield from Signs(implication, certificate.necessary, Letters.of(statement)).lines(
        restated=implication.goals
    )


def tight_rate_proof(certificate: RateCertificate) -> Iterator[Line]:
    statement = parse_claim(certificate.claim)
    reduction = reduce_claim(statement)
    rows = range(len(reduction.metric))
    letter = (letters := Letters.of(statement)).spare("D W")
    blocks = enumerate(reduction.blocks, start=1)
    watched = {symbol(f"{letter.name}{n}"): determinant(block, rows, rows) for n, block in blocks}
    first, second = (EQUAL(name, simplified(value)) for name, value in watched.items())
    yield from (*proof_lines(certificate.bound), Line(), Line("Now for tightness."), *_worst_lines(statement))
    what = "determinants of the two matrices" if rows[1:] else "coefficients of the distance at the two ends"
    yield from (Line(f"At the tight rate, the {what} are"), Display(first, ","), Display(second, "."))
    yield Line("Where one of them is not positive, an instance leaves no room for a smaller rate.")
    yield Line("Suppose that both are positive, and add that to the conditions.")
    yield from Signs(attainment(statement), certificate.attained, letters).lines(watched=watched)
