"""From a certificate to the Lean proof of its claim."""

from collections.abc import Callable
from itertools import combinations

from stepcert_proofs.kernel.checker import implication_of
from stepcert_proofs.kernel.linear import Linear
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.kernel.reduction import Reduction, reduce_claim
from stepcert_proofs.kernel.vectors import as_vector, gradient_point
from stepcert_proofs.language.expressions import ONE, Expr, number, symbol
from stepcert_proofs.language.statement import Statement, parse_claim
from stepcert_proofs.rendering.lean import sources, statements
from stepcert_proofs.rendering.lean.arguments import Translation
from stepcert_proofs.rendering.lean.running import Theorem
from stepcert_proofs.rendering.lean.syntax import data, identifier, listed, mathematics

_GRADIENT = "sample gradient"  # no state can have this name
_SPREAD = {"smooth-samples": "of_lipschitz", "mean-square-smooth": "of_mean_square"}


def theorem_of(certificate: Certificate) -> Theorem:
    statement = parse_claim(certificate.claim)
    proof = _Proof(statement)
    preparation = (
        f"def certificate.hypotheses : Condition := {proof.term(proof.hypotheses)}\n\n"
        f"def certificate.arguments : List Argument := {proof.translation(certificate.arguments)}\n\n"
    )
    return Theorem(statements.stated(statement), proof.tactics(), preparation)


def _goal_places(statement: Statement, reduction: Reduction) -> list[int]:
    """Lean asks for the same minors in another order, and finds the signs of the multipliers by itself."""
    distance, size = len(reduction.definite_distance), len(reduction.blocks[0])
    subsets = [s for n in range(size) for s in combinations(range(size), n + 1)]
    order = range(size) if reduction.strict else [subsets.index(s) for s in sorted(subsets)]
    first = distance + len(reduction.multipliers)
    blocks = [first + block * len(order) + place for block in (0, 1) for place in order]
    return [*range(distance), *blocks] if statement.family == "sgd-contraction" else blocks


def _method(statement: Statement, reduction: Reduction) -> list[list[list[Expr]]]:
    """The rows of A, b, c and P in `Method.of`."""
    old = {name: Linear.of(name) for name in statement.update}
    new = [as_vector(rule, old, Linear.of(_GRADIENT)) for rule in statement.update.values()]
    point = gradient_point(statement.update)
    return [
        [[row[name] for name in old] for row in new],
        [[row[_GRADIENT] for row in new]],
        [[point[name] for name in old]],
        [list(row[: i + 1]) for i, row in enumerate(reduction.metric)],
    ]


class _Proof:
    def __init__(self, statement: Statement) -> None:
        self.statement, reduction = statement, reduce_claim(statement)
        self.method = _method(statement, reduction)
        entries = [entry for rows in self.method for row in rows for entry in row]
        terms = [
            *entries,
            statement.rate,
            statement.offset,
            *(Expr("/", ONE, d) for d in (statement.batch, number(2))),
        ]
        self.translation = Translation(implication_of(statement), _goal_places(statement, reduction), terms)
        self.hypotheses, holds = self.translation.hypotheses(statements.conditions(statement).items())
        self.blanks = {"values": listed(map(mathematics, self.translation.variables)), "holds": holds}

    def term(self, *expressions: Expr) -> str:
        return " ".join(data(expr, self.translation.variables) for expr in expressions)

    def tactics(self) -> str:
        statement, at = self.statement, "at_some_rate" if self.statement.contracts else "at_rate"
        if statement.family == "sgd-contraction":
            return self._contraction(f"certified_{at}")
        if statement.family == "q-contraction":
            goals = f"qSlack {self.term(symbol('eta'), symbol('gamma'), statement.rate)}"
            lemma = f"q_{at} domain.1 domain.2.1"
        else:
            minors = "leadingMinors 1" if statement.contracts else "principalMinors 2"
            slack = self.term(*map(symbol, ("eta", "C", "S", "d")), statement.rate, statement.offset)
            goals = " ++ ".join(f"{minors} (momentSlack {slack} {self.term(symbol(h))})" for h in "mL")
            growth = "" if statement.contracts else " domain.2.2.2.1"
            lemma = f"moment_{at} ⟨dimension, unbiased, loss, stationary, noise⟩{growth}"
        positive, nonnegative, side = (goals, "[]", 1) if statement.contracts else ("[]", goals, 2)
        return sources.template(
            "scalar-proof",
            positive=positive,
            nonnegative=nonnegative,
            lemma=f"{lemma} signs.{side}",
            **self.blanks,
        )

    def _written_method(self, write: Callable[[Expr], str]) -> str:
        A, (b,), (c,), P = ([listed(map(write, row)) for row in rows] for rows in self.method)
        return f"{listed(A)} {b} {c} {listed(P)}"

    def _contraction(self, theorem: str) -> str:
        statement, batched = self.statement, statements.has_batch(self.statement)
        scalars = statements.lowest_curvature(statement), symbol("m"), symbol("L"), statement.batch
        return sources.template(
            "sgd-contraction-proof",
            theorem=theorem,
            numbers=self._written_method(mathematics),
            terms=self._written_method(self.term),
            first=statements.state(statement),
            second=statements.state(statement, "'"),
            states=listed(map(identifier, statement.update)),
            scalars=self.term(*scalars),
            spread=_SPREAD.get(statement.assume, "of_curvature unbiased"),
            draws="batch unbiased whole domain.2.2.2" if batched else "single unbiased",
            rate="" if statement.contracts else self.term(statement.rate),
            **self.blanks,
        )
