"""What a certificate shows of the parameters, as steps of a Lean proof."""

from collections.abc import Mapping

from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.proofs import Arguments
from stepcert_proofs.language.expressions import ZERO, Expr, conjuncts
from stepcert_proofs.rendering.lean.arguments import Translation
from stepcert_proofs.rendering.lean.syntax import data, listed, mathematics, numbered, projections

type Known = Mapping[Expr, str]  # conditions on the parameters, each with its proof


def nonnegative(value: Expr, known: Known) -> str:
    """No certificate shows that 0 ≤ 0."""
    return known.get(Expr("<=", ZERO, value), "(le_refl (0 : K))")


def parts_of(condition: Expr, proof: str) -> dict[Expr, str]:
    if condition.op != "and":
        return {condition: proof}
    pairs = zip(condition.args, projections(proof, len(condition.args)), strict=True)
    return {part: text for pair in pairs for part, text in parts_of(*pair).items()}


class Signs:
    def __init__(self) -> None:
        self.definitions: list[str] = []

    def shown(self, implication: Implication, arguments: Arguments, known: Known) -> tuple[list[str], Known]:
        """Steps that prove the goals of the implication, and all that is known after them."""
        goals = implication.goals
        if not goals:
            return [], known
        order = sorted(range(len(goals)), key=lambda n: goals[n].op != "<")
        translation = Translation(implication, order, [side for goal in goals for side in goal.args])
        given = conjuncts(implication.hypotheses)
        hypotheses, holds = translation.hypotheses((known[condition], condition) for condition in given)
        name = numbered("signs", len(self.definitions) + 1)
        strict, weak = ([goals[n] for n in order if goals[n].op == op] for op in ("<", "<="))

        def slacks(comparisons: list[Expr]) -> str:
            sides = ((data(side, translation.variables) for side in c.args[::-1]) for c in comparisons)
            return listed(f".sub {' '.join(pair)}" for pair in sides)

        self.definitions.append(
            f"noncomputable def certificate.{name} : List Argument := {translation(arguments)}\n\n"
            f"theorem certificate.{name}.accepted : accepts {data(hypotheses, translation.variables)}\n"
            f"    {slacks(strict)}\n    {slacks(weak)}\n    certificate.{name} = true := by decide +kernel"
        )
        values = listed(map(mathematics, translation.variables))
        steps = [f"have {name} := certified (K := K) (.of {values}) certificate.{name}.accepted {holds}"]
        found = dict(known)
        for side, (kind, comparisons) in enumerate((("positive", strict), ("nonnegative", weak)), start=1):
            for n, goal in enumerate(comparisons):
                found[goal] = numbered(f"{name}_{kind}", n + 1)
                left, right = map(mathematics, goal.args)
                stated = f"({left} : K) {'<' if goal.op == '<' else '≤'} {right}"
                steps.append(f"have {found[goal]} : {stated} := {kind}_entry {name}.{side} {n} rfl")
        return steps, found
