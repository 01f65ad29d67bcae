"""The entry for the proof of a lemma."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from stepcert_proofs.certificates import codec, lemma_instances
from stepcert_proofs.certificates.kind import Kind
from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.defined import definedness
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate, check_lemma
from stepcert_proofs.kernel.lemma.checker import case_implication, meaning_of, terms_of
from stepcert_proofs.kernel.lemma.proofs import Case, Fact, Identity, Proof, Split
from stepcert_proofs.kernel.lemma.refutation import Refutation, check_refutation
from stepcert_proofs.kernel.lemma.space import proof_scope
from stepcert_proofs.language.expressions import ZERO, Expr
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.parsing import parse
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.language.lemma.statement import Lemma, parse_lemma, parse_scalar
from stepcert_proofs.notation.instances import written_numbers
from stepcert_proofs.notation.printing import text
from stepcert_proofs.rendering import Line
from stepcert_proofs.rendering.lemma.refutations import told_refutation
from stepcert_proofs.rendering.lemma.statements import certified_lines, claim_lines


def _written_fact(fact: Fact) -> dict[str, Any]:
    return {"premise": fact.premise, "points": list(map(text, fact.points)), "draws": dict(fact.draws)}


def _written_identity(identity: Identity) -> dict[str, Any]:
    return {
        "facts": [{"multiplier": text(weight), **_written_fact(fact)} for weight, fact in identity.facts],
        "squares": [{"weight": text(weight), "vector": text(vector)} for weight, vector in identity.squares],
        "constant": text(identity.constant),
        "zeros": [
            {"zero": zero if isinstance(zero, int) else _written_fact(zero), "partner": text(partner)}
            for zero, partner in identity.zeros
        ],
    }


def _written_proof(proof: Proof) -> dict[str, Any]:
    if isinstance(proof, Split):
        sides = {"nonnegative": _written_proof(proof.nonnegative), "negative": _written_proof(proof.negative)}
        return {"rule": "split", "on": text(proof.on), **sides}
    return {
        "rule": "case",
        "vanishing": [{"vector": text(v), "identity": _written_identity(i)} for v, i in proof.vanishing],
        "identities": list(map(_written_identity, proof.identities)),
        "signs": codec.written_arguments(proof.signs),
    }


def write(certificate: LemmaCertificate) -> dict[str, Any]:
    return {
        "claim": certificate.claim.to_keys(),
        "found": dict(certificate.found),
        "witness": lemma_instances.written(certificate.witness),
        "defined": codec.written_defined(certificate.defined),
        "meaning": codec.written_arguments(certificate.meaning),
        "proof": _written_proof(certificate.proof),
    }


class _Reader:
    def __init__(self, lemma: Lemma) -> None:
        self.lemma, self.scope, self.premises = lemma, proof_scope(lemma), premises(lemma)

    def scalar(self, written: str) -> Expr:
        return parse_scalar(written, self.lemma, "a multiplier")

    def vector(self, written: str) -> Expr:
        return parse(written, self.scope, "a vector", "vector")

    def fact(self, data: Mapping[str, Any]) -> Fact:
        return Fact(str(data["premise"]), tuple(map(self.vector, data["points"])), dict(data["draws"]))

    def identity(self, data: Mapping[str, Any]) -> Identity:
        return Identity(
            tuple((self.scalar(term["multiplier"]), self.fact(term)) for term in data["facts"]),
            tuple((self.scalar(term["weight"]), self.vector(term["vector"])) for term in data["squares"]),
            self.scalar(data["constant"]),
            tuple(
                (
                    term["zero"] if isinstance(term["zero"], int) else self.fact(term["zero"]),
                    self.vector(term["partner"]),
                )
                for term in data["zeros"]
            ),
        )

    def proof(self, data: Mapping[str, Any], conditions: tuple[Expr, ...] = ()) -> Proof:
        if data["rule"] == "split":
            on = self.scalar(data["on"])
            nonnegative = self.proof(data["nonnegative"], (*conditions, Expr("<=", ZERO, on)))
            return Split(on, nonnegative, self.proof(data["negative"], (*conditions, Expr("<", on, ZERO))))
        vanishing = tuple(
            (self.vector(step["vector"]), self.identity(step["identity"])) for step in data["vanishing"]
        )
        case = Case(vanishing, tuple(map(self.identity, data["identities"])))
        implication = case_implication(self.lemma, self.premises, conditions, case)
        return replace(case, signs=codec.read_arguments(implication, data["signs"]))


def read(entry: Any) -> LemmaCertificate:
    claim, found = LemmaClaim.from_keys(entry["claim"]), dict(entry["found"])
    lemma = parse_lemma(claim, found)
    return LemmaCertificate(
        claim,
        found,
        lemma_instances.read(entry["witness"]),
        codec.read_defined(definedness(lemma.variables, *terms_of(lemma)), entry["defined"]),
        codec.read_arguments(meaning_of(lemma), entry["meaning"]),
        _Reader(lemma).proof(entry["proof"]),
    )


def restated(certificate: LemmaCertificate) -> list[Line]:
    return certified_lines(certificate.lemma)


def _write_refutation(refutation: Refutation) -> dict[str, Any]:
    factor = None if refutation.factor is None else written_numbers(refutation.factor)
    return {
        "claim": refutation.claim.to_keys(),
        "instance": lemma_instances.written(refutation.instance),
        "factor": factor,
    }


def _read_refutation(entry: Any) -> Refutation:
    factor = None if entry["factor"] is None else lemma_instances.read_numbers(entry["factor"])
    return Refutation(LemmaClaim.from_keys(entry["claim"]), lemma_instances.read(entry["instance"]), factor)


def _check_refutation(refutation: Refutation) -> None:
    check_refutation(refutation)


def _refuted(refutation: Refutation) -> list[Line]:
    lines = [Line("This claim is false."), *claim_lines(refutation.claim)]
    with suppress(InvalidCertificateError):
        lines += map(Line, told_refutation(refutation).lines())
    return lines


REFUTATION = Kind("refutation", Refutation, _write_refutation, _read_refutation, _check_refutation, _refuted)
LEMMA = Kind("lemma", LemmaCertificate, write, read, check_lemma, restated)
