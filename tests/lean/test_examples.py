"""Each class and each kind of assumption, as a theorem states it, is met by an example of `Examples.lean`."""

import re

import pytest

from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.statement import parse_lemma
from stepcert_proofs.rendering.lean import sources
from stepcert_proofs.rendering.lean.lemma.statement import LemmaTheorem
from stepcert_proofs.rendering.lean.running import Theorem, check_theorem
from stepcert_theory.classes import CLASSES

pytestmark = [pytest.mark.lean, pytest.mark.slow]

# The loss is c‖u‖²/2 + ⟨b + noise·e, u⟩, with a unit vector for e. These need other values than c = 1, b = 0.
NOISY = ("1", "0", "e")
OTHERS = {
    "bounded_gradients": ("0", "e", "0"),
    **dict.fromkeys(("strong_growth", "unbiased_compressor", "contractive_compressor"), ("1", "0", "0")),
}
KINDS = {
    "xs minimizes f": NOISY,
    "xs minimizes f + 2*f": NOISY,
    "xs minimizes f over C": NOISY,
    "xs minimizes each sample of f": ("1", "0", "0"),
    "xs in C": NOISY,
    "F(xs) + f'(xs) = 0": NOISY,
    "E(z[i]) = 0": NOISY,
    "E(norm2(z[i])) <= 1": NOISY,
    "for all u: dot(F(u, i) - z[i], u) >= 0": NOISY,
}


def over_the_rationals(text):
    return re.sub(r"\bK\b", "Rat", text).replace("Ω", "Nat")


def example(assumption, values):
    keys = {"functions": ["f"], "operators": ["F"], "sets": ["C"], "vectors": ["xs", "z[i]"], "draws": ["i"]}
    claim = LemmaClaim(**keys, assume=(assumption, "xs minimizes f", "F(xs) = 0"), show="0 <= norm2(xs)")
    theorem = LemmaTheorem(lemma := parse_lemma(claim))
    own = [h.text for (origin, _), h in theorem.hypotheses.items() if origin in (lemma.assumptions[0], "C")]
    c, b, e = values
    names = {
        "f": f"(loss {c} ({b} : V) 0 · 0)",
        "fₛ": f"loss {c} ({b} : V) {e}",
        **dict.fromkeys(("f'", "F"), f"(slope {c} ({b} : V) 0 · 0)"),
        **dict.fromkeys(("f'ₛ", "Fₛ"), f"slope {c} ({b} : V) {e}"),
        "C": "fun u : V => ⟪u, e⟫ ≤ 0",
        "z": "fun n => noise n ⬝ e",
        "xs": "(0 : V)",
        "law": "geometric.copies",
        "i": "draw 0",
    }
    defined = "".join(f"let {name} := {value}; " for name, value in names.items())
    return [
        f"theorem meets{{}} {{{{V : Type}}}} [InnerSpace Rat V] (e : V) (unit : ⟪e, e⟫ = 1) :\n"
        f"    {defined}{over_the_rationals(text)} := by\n  meets\n"
        for text in own
    ]


def met(*examples):
    lemmas = [text.format(n) for n, text in enumerate(text for texts in examples for text in texts)]
    uses = "".join(f"  have := @meets{n}\n" for n in range(len(lemmas)))
    return check_theorem(Theorem(": True", f"{uses}  trivial", "\n".join(lemmas), sources.WITH_EXAMPLES))


def member(role, entry, constant="1"):
    subject = "each sample of " * entry.averages + ("f" if role == "function" else "F")
    return f"{subject} is {entry.name}{f'({constant})' * entry.has_constant}"


@pytest.mark.parametrize("role", CLASSES)
def test_each_class_has_a_member(role):
    result = met(
        *(example(member(role, entry), OTHERS.get(name, NOISY)) for name, entry in CLASSES[role].items())
    )
    assert result.accepted, result.reason


def test_each_kind_of_assumption_is_met():
    result = met(*(example(*pair) for pair in KINDS.items()))
    assert result.accepted, result.reason


@pytest.mark.parametrize(("name", "constant"), [("smooth", "1/2"), ("bounded_variance", "1/3")])
def test_the_example_is_not_in_every_class(name, constant):
    assert not met(example(member("function", CLASSES["function"][name], constant), NOISY))
