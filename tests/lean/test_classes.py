"""Lean derives every premise that a certificate may use, from the definitions alone."""

import pytest

from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.language.lemma.statement import parse_lemma
from stepcert_proofs.rendering.lean import sources
from stepcert_proofs.rendering.lean.lemma.derivations import Derivations
from stepcert_proofs.rendering.lean.lemma.scalars import parts_of
from stepcert_proofs.rendering.lean.lemma.statement import LemmaTheorem
from stepcert_proofs.rendering.lean.running import Theorem, check_theorem
from stepcert_theory import classes


def every_class(subject, role, constant):
    for entry in classes.CLASSES[role].values():
        named = entry.name + f"({constant})" * entry.has_constant
        yield f"{'each sample of ' * entry.averages}{subject} is {named}"


CLAIM = LemmaClaim(
    parameters=("b", "c"),
    given="0 <= b and 0 <= c and 0 <= eta",
    functions=("f", "g", "h", "r"),
    operators=("F", "G"),
    sets=("C",),
    vectors=("xs",),
    draws=("i",),
    assume=(
        *every_class("f", "function", "c"),
        *every_class("F", "operator", "c"),
        "each sample of g is strongly_convex(b), smooth(c)",
        "each sample of h is weakly_convex(b)",
        "each sample of r is convex, smooth(c)",
        "each sample of G is strongly_monotone(b)",
        "xs minimizes each sample of f",
        "xs minimizes g + b*h over C",
        "F(xs) = 0",
    ),
    steps=(
        "y = prox(g, eta, xs) + prox(g, eta, xs, i) + prox(h, eta, xs) + prox(h, eta, xs, i)",
        "z = resolvent(G, eta, xs) + resolvent(G, eta, xs, i) + project(C, xs)",
    ),
    show="0 <= norm2(xs)",
)


def derivations(lemma):
    theorem = LemmaTheorem(lemma)
    derived = Derivations(theorem, parts_of(lemma.given, "given"))
    yield f"intro {' '.join(theorem.opening)}"
    for premise in premises(lemma).values():
        inside = "inside" if premise.within else ""
        binders = " ".join(
            [
                "(ω : Outcome Ω)",
                *(f"({u} : V)" for u in premise.variables),
                *["(inside : C u)"] * bool(inside),
            ]
        )
        proof = derived(premise, premise.variables, inside)
        yield f"have derived {binders} : {theorem.written(premise.relation)} := {proof}"
        yield "clear derived"
    yield "exact InnerSpace.nonneg xs"


def test_the_claim_reaches_each_inequality_of_the_catalogue():
    entries = (entry for role in classes.CLASSES.values() for entry in role.values())
    listed = [inequality for entry in entries for inequality in (*entry.definition, *entry.consequences)]
    listed += [*classes.CONVEX_AND_SMOOTH, *classes.BETWEEN_CURVATURES]
    listed += [value for value in vars(classes).values() if isinstance(value, classes.Inequality)]
    assert {inequality.name for inequality in listed} <= {
        p.rule for p in premises(parse_lemma(CLAIM)).values()
    }


@pytest.mark.lean
def test_each_premise_is_derived():
    lemma = parse_lemma(CLAIM)
    proof = "".join(f"  {line}\n" for line in derivations(lemma))
    result = check_theorem(Theorem(LemmaTheorem(lemma).text, proof, library=sources.FOR_LEMMAS))
    assert result.accepted, result.reason
