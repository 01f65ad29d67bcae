"""The Lean proof of each premise, from the definitions that the theorem assumes. See `Classes.lean`."""

from collections.abc import Sequence

from stepcert_proofs.language.expressions import ZERO, Expr
from stepcert_proofs.language.lemma.assumptions import InClass, Minimum, Relation
from stepcert_proofs.language.lemma.premises import Premise
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.language.lemma.statement import curvature
from stepcert_proofs.rendering.lean.lemma.notation import field_name, implicit, is_drawn
from stepcert_proofs.rendering.lean.lemma.scalars import Known, nonnegative
from stepcert_proofs.rendering.lean.lemma.statement import MAPS, LemmaTheorem, is_of_each_sample
from stepcert_theory import classes

_SAMPLE = "(ω (draw 0))"


class Derivations:
    def __init__(self, theorem: LemmaTheorem, known: Known) -> None:
        self.theorem, self.lemma, self.known = theorem, theorem.lemma, known

    def __call__(self, premise: Premise, points: Sequence[str], inside: str) -> str:
        """At the outcome ω and these points. `inside` proves that a point lies in the premise's set."""
        return " ".join([self._proof(premise), *points, inside]).strip()

    def _proof(self, premise: Premise) -> str:
        origin, sample = premise.origins[0], is_drawn(self.lemma.scope, premise.relation)
        if stated := self.theorem.hypotheses.get((origin, premise.relation)):
            outcome = (
                _SAMPLE if is_of_each_sample(premise) else "ω" * (sample and isinstance(origin, Relation))
            )
            return f"{stated.name} {outcome}".strip()
        if isinstance(origin, Expr):
            return self._of_implicit_step(premise, origin)
        assert isinstance(origin, InClass)
        own, entries = self._definitions(origin, sample), origin.entry.definition
        if inherited := [
            proof for entry, proof in zip(entries, own, strict=True) if entry.name == premise.rule
        ]:
            return inherited[0]
        match premise.origins[1:]:
            case (Minimum() as minimum,):
                least = self._definitions(minimum, sample)[0]
                reasons = [self._sign(origin.constant), own[0], least]
            case (InClass() as smooth,):
                convex = any(entry.name == premise.rule for entry in classes.CONVEX_AND_SMOOTH)
                reasons = [self._sign(curvature(origin, "lowest"))] if convex else []
                reasons += [self._above(origin, sample), self._definitions(smooth, sample)[0]]
            case _:
                follows = any(entry.name == premise.rule for entry in origin.entry.consequences)
                reasons = own if follows else [self._sign(origin.constant), *own]
        return " ".join([f"Derived.«{premise.rule}»", *reasons])

    def _sign(self, constant: Expr | None) -> str:
        return nonnegative(constant or ZERO, self.known)

    def _definitions(self, assumption: InClass | Minimum, sample: bool) -> list[str]:
        """For the sample at ω, or else for the mean."""
        found = []
        for key, premise in self.theorem.signature.assumed.items():
            if key[0] == assumption:
                name = self.theorem.hypotheses[key].name
                inherited = f"(Inherited.«{premise.rule}» independent {self._unbiased(premise)} {name})"
                found.append(f"({name} {_SAMPLE})" if sample else inherited if assumption.samples else name)
        return found

    def _unbiased(self, premise: Premise) -> str:
        subject = str(premise.subject)
        ops = MAPS[Role.FUNCTION][:1] if premise.rule == "minimum" else MAPS[self.lemma.scope.roles[subject]]
        return " ".join(f"{field_name(op, subject, False)}_unbiased" for op in ops)

    def _above(self, member: InClass, sample: bool) -> str:
        return f"(Above.{member.entry.name} {self._definitions(member, sample)[-1]})"

    def _of_implicit_step(self, premise: Premise, step: Expr) -> str:
        rule = f"Derived.«{premise.rule}»"
        if step.op == "project":
            return f"{rule} project_{step.args[0].name}_is"
        _, subject, size, sample = key = implicit(step)
        definition = f"({self.theorem.signature.implicit_steps[key]}_is{f' {_SAMPLE}' * sample})"
        if step.op == "resolvent":
            return definition
        if smooth := [origin for origin in premise.origins if isinstance(origin, InClass)]:
            below = self._definitions(smooth[0], sample)[0]
            return f"{rule} {self._sign(size)} {self._sign(smooth[0].constant)} {below} {definition}"
        low = self.lemma.least_curvature(step)
        member = next(a for a in self.lemma.classes(subject, sample) if curvature(a, "lowest") == low)
        return f"{rule} {self._sign(size)} {self._above(member, sample)} {definition}"
