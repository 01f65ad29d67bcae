"""The Lean statement of a lemma, made from the claim and `theory` alone. No proof enters it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from stepcert_proofs.language.expressions import Expr, parts, replaced, symbol
from stepcert_proofs.language.lemma.assumptions import InSet, Minimum, Relation
from stepcert_proofs.language.lemma.potentials import Recursion, scoped_means
from stepcert_proofs.language.lemma.premises import Premise
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.rendering.lean.lemma.notation import (
    LemmaMathematics,
    Signature,
    coins_in,
    field_name,
    is_drawn,
)
from stepcert_proofs.rendering.lean.statements import FIELD, parameters, tupled
from stepcert_proofs.rendering.lean.syntax import identifier, mathematics, numbered

# The maps that a name stands for, with the words of the library for each.
MAPS = {Role.FUNCTION: ("value", "gradient"), Role.OPERATOR: ("map",)}


def word(op: str) -> str:
    return "Value" if op == "value" else "Map"


def is_of_each_sample(premise: Premise) -> bool:
    return bool(getattr(premise.origins[0], "samples", False))


@dataclass(frozen=True)
class Hypothesis:
    name: str
    text: str
    about: Expr


class LemmaTheorem:
    def __init__(self, lemma: Lemma) -> None:
        self.lemma, self.scope, self.signature = lemma, lemma.scope, Signature(lemma)
        self.written = LemmaMathematics(self.signature)

    @cached_property
    def hypotheses(self) -> dict[tuple[object, Expr], Hypothesis]:
        """By their assumption and relation; that a point lies in a set, by the set and the point."""
        texts = {key: self._stated(premise) for key, premise in self.signature.assumed.items()}
        for a in self.lemma.assumptions:
            if subset := a.subset if isinstance(a, InSet) else a.over if isinstance(a, Minimum) else None:
                assert isinstance(a, InSet | Minimum)
                texts[subset, a.point] = f"{identifier(subset)} {self.written.vector(a.point)}"
        entries = enumerate(texts.items(), start=1)
        return {key: Hypothesis(numbered("assumed", n), text, key[1]) for n, (key, text) in entries}

    def _stated(self, premise: Premise) -> str:
        each = is_of_each_sample(premise)
        written = LemmaMathematics(self.signature, {self.signature.draws[0]: "ξ"}) if each else self.written
        at_each_outcome = isinstance(premise.origins[0], Relation) and is_drawn(self.scope, premise.relation)
        outcome = "(ξ : Ω) " * each + "(ω : Outcome Ω) " * at_each_outcome
        points = f"({' '.join(map(identifier, premise.variables))} : V)" * bool(premise.variables)
        within = "{1} {0} → ".format(*map(identifier, premise.within)) if premise.within else ""
        return (
            f"∀ {(outcome + points).strip()}, " * bool(outcome + points) + within + written(premise.relation)
        )

    @cached_property
    def recursion(self) -> Recursion | None:
        """An assumption about the state need not hold after a step, so then the theorem is about one step."""
        recursion = self.lemma.recursion
        about = self.scope.reached(*(hypothesis.about for hypothesis in self.hypotheses.values()))
        moving = {*recursion.following, *self.scope.steps} if recursion else set()
        return None if any(part.name in moving for part in about) else recursion

    @cached_property
    def potential(self) -> Expr:
        """With the draws that it has in the next state, so that both are one function."""
        assert self.recursion
        draws, stated = list(map(symbol, self.signature.draws)), len(self.lemma.claim.draws)
        own = [draw for draw in draws[:stated] if draw in parts(self.recursion.potential)]
        renamed = replaced(self.recursion.potential, dict(zip(own, draws[stated:], strict=True)))
        return scoped_means(renamed, self.scope)

    @property
    def coins(self) -> list[int]:
        """Those of one step of the recursion."""
        assert self.recursion
        return coins_in(self.scope, *self.recursion.following.values())

    def _maps(self) -> Iterator[str]:
        for role, ops in MAPS.items():
            for subject, op in ((subject, op) for subject in self.scope.named(role) for op in ops):
                mean, sample = (field_name(op, subject, sample) for sample in (False, True))
                result = "K" if op == "value" else "V"
                if subject in self.signature.sampled:
                    yield (
                        f"({mean} : V → {result}) ({sample} : V → Ω → {result}) "
                        f"({mean}_unbiased : MeanOf{word(op)}s law {sample} {mean})"
                    )
                else:
                    yield f"({mean} : V → {result})"
        for subset in self.scope.named(Role.SET):
            name, project = identifier(subset), f"project_{subset}"
            yield f"({name} : V → Prop) ({project} : V → V) ({project}_is : IsProjection {name} {project})"
        for (op, subject, step, drawn), name in self.signature.implicit_steps.items():
            of, solution = (f"({g} · ξ)" if drawn else g for g in (field_name("value", subject, drawn), name))
            says = f"{'∀ ξ, ' * drawn}Is{op.title()} {of} {mathematics.operand(step)} {solution}"
            yield f"({name} : V → {'Ω → ' * drawn}V) ({name}_is : {says})"
        for entry, draws in self.scope.indices.items():
            yield f"({identifier(entry)} : {'Ω → ' * len(draws)}V)"

    @cached_property
    def finite(self) -> dict[str, str]:
        """For each map, what it means that its expectations are finite."""
        found = {}
        for role, ops in MAPS.items():
            for subject, op in ((subject, op) for subject in self.scope.named(role) for op in ops):
                for sample in (False, True)[: 1 + (subject in self.signature.sampled)]:
                    found[field_name(op, subject, sample)] = "Sample" * sample + word(op)
        found |= {f"project_{subset}": "Map" for subset in self.scope.named(Role.SET)}
        found |= {name: "Sample" * step[3] + "Map" for step, name in self.signature.implicit_steps.items()}
        found = {name: f"moments.{kind} {name}" for name, kind in found.items()}
        for entry, indices in self.scope.indices.items():
            draws = [numbered("draw", n + 1) for n in range(len(indices))]
            value = " ".join([identifier(entry), *(f"(ω {draw})" for draw in draws)])
            found[identifier(entry)] = f"(∀ {' '.join(draws)}, moments.has fun ω => {value})"
        return found

    def _binders(self) -> Iterator[str]:
        lemma, drawn = self.lemma, bool(self.signature.draws)
        yield f"{{V{' Ω' * drawn} : Type}} [InnerSpace K V]"
        yield parameters(lemma, [term for _, term in lemma.terms])
        for batch in lemma.whole:
            size = self.signature.size(batch)
            yield f"({size} : Nat) ({size}_is : {mathematics(batch)} = ({size} : K))"
        if drawn:
            yield "(law : Expectation K (Outcome Ω)) (independent : IndependentDraws law)"
        yield from self._maps()
        if drawn:
            yield "(moments : SquareIntegrable law V)"
            yield from [f"(finite : {' ∧ '.join(self.finite.values())})"] * bool(self.finite)
        states = self.recursion.following if self.recursion else {}
        if fixed := [identifier(name) for name in self.signature.vectors if name not in states]:
            yield f"({' '.join(fixed)} : V)"

    def _steps(self) -> dict[str, str]:
        found = {}
        for name, rule in self.scope.steps.items():
            arguments = (
                f" ({a} : {'Outcome Ω' if a == 'ω' else 'Bool'})" for a in self.written.arguments(rule)
            )
            found[identifier(name)] = (
                f"let {identifier(name)}{''.join(arguments)} : V := {self.written(rule)}"
            )
        return found

    def _iteration(self, recursion: Recursion) -> dict[str, str]:
        """The step as a function of the state and of its randomness, which has the law `chance`."""
        space, state = (
            " × ".join("V" * len(recursion.following)),
            tupled([*map(identifier, recursion.following)]),
        )
        chance = "law" if self.signature.draws else "(certain (K := K))"
        for coin in reversed(self.coins):
            chance = f"({chance}.withCoin {mathematics.operand(self.signature.chances[coin])})"
        outcomes = "Bool × " * len(self.coins) + ("Outcome Ω" if self.signature.draws else "Outcome Unit")
        drawn = tupled([*(numbered("coin", coin) for coin in self.coins), "ω"])
        body = [*self._steps().values(), tupled([*map(self.written, recursion.following.values())])]
        sizes = {"potential": self.potential} | ({"measure": recursion.measure} if recursion.measure else {})
        return {
            "chance": f"let chance := {chance}",
            "step": "\n      ".join(
                [f"let step : {space} → {outcomes} → {space} := fun {state} {drawn} =>", *body]
            ),
            **{
                name: f"let {name} : {space} → K := fun {state} => {self.written(e)}"
                for name, e in sizes.items()
            },
            "rate": f"let rate : K := {self.written(recursion.rate)}",
            "offset": f"let offset : K := {self.written(recursion.offset)}",
        }

    @cached_property
    def opening(self) -> dict[str, str]:
        """The definitions and hypotheses that follow the colon, by name."""
        draws = {
            identifier(name): f"let {identifier(name)} := draw {n}"
            for n, name in enumerate(self.signature.draws)
        }
        assumed = {h.name: f"({h.name} : {h.text}) →" for h in self.hypotheses.values()}
        return draws | (
            assumed | self._iteration(self.recursion) if self.recursion else self._steps() | assumed
        )

    @cached_property
    def conclusions(self) -> list[str]:
        """What was found is in range; the goals; and for a recursion the bound after t steps."""
        signs = [f"({mathematics(sign)})" for sign in self.lemma.signs]
        if not self.recursion:
            return [*signs, *map(self.written, self.lemma.goals)]
        bounded = "measure" if self.recursion.measure else "potential"
        return [
            *signs,
            "(∀ s, E[ξ ∼ chance, potential (step s ξ)] ≤ rate * potential s + offset)",
            *["(∀ s, measure s ≤ potential s)"] * bool(self.recursion.measure),
            "(0 ≤ rate → (∀ s, chance.Integrable fun ξ => potential (step s ξ)) → "
            f"chance.FiniteAlong step {bounded} →\n      ∀ t s, chance.after step {bounded} t s ≤ "
            "rate ^ t * potential s + offset * sum t fun k => rate ^ k)",
        ]

    @property
    def text(self) -> str:
        binders = "\n    ".join([FIELD, *self._binders()])
        return "\n    ".join([f"{binders} :", *self.opening.values(), " ∧\n    ".join(self.conclusions)])
