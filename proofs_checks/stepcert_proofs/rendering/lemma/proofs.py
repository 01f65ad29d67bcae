"""A lemma's proof as the field writes it: these inequalities, these multipliers, these squares."""

from collections.abc import Iterator

from stepcert_proofs.kernel.lemma import facts
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.lemma.checker import cases
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.notation.printing import text
from stepcert_proofs.rendering.lines import Line


def multipliers(certificate: LemmaCertificate) -> list[dict[str, str]]:
    """For JSON: each fact that the proof uses, its multiplier, and the case if there are several."""
    known = premises(certificate.lemma)
    return [
        {
            "fact": f"{fact.premise}: {text(facts.stated(fact, known[fact.premise]))}",
            "multiplier": text(weight),
        }
        | ({"case": " and ".join(map(text, conditions))} if conditions else {})
        for conditions, case in cases(certificate.proof)
        for identity in case.identities
        for weight, fact in identity.facts
    ]


def proof_lines(certificate: LemmaCertificate) -> Iterator[Line]:
    yield Line("The right side minus the left is a sum of squares and of these inequalities:")
    for used in multipliers(certificate):
        yield Line(f"{used['multiplier']} times {used['fact']}", indent=1)
