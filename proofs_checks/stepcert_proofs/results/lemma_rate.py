"""The best rate that is proved for a lemma, beside the best lower bound that an instance gives."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate, check_lemma
from stepcert_proofs.kernel.lemma.refutation import Refutation, check_refutation
from stepcert_proofs.language.exact import describe, evaluate, sign, tidy
from stepcert_proofs.language.expressions import Expr
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.notation.printing import text, to_sympy, worded
from stepcert_proofs.rendering.documents import Sections
from stepcert_proofs.rendering.lemma.refutations import told_lower_bound, told_refutation
from stepcert_proofs.results.lemma import LemmaResult
from stepcert_proofs.results.typesetting import Typeset, remarks, story, undecided
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.lemma.guarding import searching
from stepcert_proofs.search.lemma.rates import find_rate
from stepcert_proofs.verdicts import Verdict


@dataclass(frozen=True)
class ProvedRate(Typeset):
    label: str
    verdict: Verdict
    certificate: LemmaCertificate | None = field(default=None, repr=False)
    run: Refutation | None = field(default=None, repr=False)  # it grows by `lower` in each step
    note: str | None = None

    @property
    def checked_by(self) -> tuple[str, ...]:
        return ("certificate",) if self.certificate else ()

    @property
    def certificates(self) -> tuple[LemmaCertificate | Refutation, ...]:
        return tuple(filter(None, (self.certificate, self.run)))

    @property
    def formula(self) -> Expr | None:
        recursion = self.certificate.lemma.recursion if self.certificate else None
        return recursion.rate if recursion else None

    @cached_property
    def rate(self) -> Any:
        """The factor as a SymPy expression, or None."""
        return self.formula and to_sympy(self.formula)

    @property
    def lower(self) -> Any:
        """An exact number below which no potential has a rate, at the parameters of `run`; or None."""
        return self.run and tidy(self.run.factor)

    @property
    def found(self) -> dict[str, str]:
        return dict(self.certificate.found) if self.certificate else {}

    @property
    def potential(self) -> str | None:
        return self.found.get("potential")

    def sections(self) -> Sections:
        if not (found := self.certificate):
            return undecided(self.label, self.note)
        lemma = LemmaResult(found.claim, self.verdict, certificate=found)
        run = story(told_lower_bound(self.run) if self.run else None, "A lower bound")
        return {**lemma.sections(), **remarks(self.note), **run}

    def __str__(self) -> str:
        if not (self.formula and self.certificate):
            return f"{self.label}: {self.verdict}\n  {self.note}"
        where = f" where {self.certificate.claim.when}" if self.certificate.claim.when else ""
        lines = [f"A certificate proves this rate{where}" + (", with" if self.found else ".")]
        lines += [f'  {key} = "{value}"' for key, value in self.found.items()]
        if self.run:
            place = describe(self.run.instance.parameters)
            if sign(evaluate(self.formula, self.run.instance.parameters) - self.lower) == 0:
                lines.append(
                    f"At {place}, a run of the method attains it, so no potential does better there."
                )
            else:
                floor = int(self.lower * 10**6) / 10**6
                lines.append(
                    f"At {place}, a run of the method shows that no potential has a rate below {floor:g}."
                )
        return "\n".join(
            [
                f"{self.label}: {text(self.formula)}",
                *(f"  {line}" for line in (*lines, f"Note: {self.note}.")),
            ]
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "verdict": self.verdict,
            "rate": self.formula and text(self.formula),
            "when": self.certificate and self.certificate.claim.when,
            "found": {key: value for key, value in self.found.items() if key != "potential"},
            "potential": self.potential,
            "lower": self.run and str(self.lower),
            "lower_instance": self.run and told_refutation(self.run).to_json(),
            "checked_by": list(self.checked_by),
            "note": self.note,
        }


@worded()
def lemma_rate(claim: LemmaClaim, time_limit: float) -> ProvedRate:
    deadline = Deadline(time_limit)
    try:
        with searching(deadline):
            best = find_rate(claim, deadline)
        stated = best.certificate.claim
        asked = replace(claim, rate=stated.rate, contracts=False, shape=None, when=stated.when and claim.when)
        check_lemma(certificate := replace(best.certificate, claim=asked))
        if run := best.lower and replace(best.lower, claim=replace(asked, rate="0")):
            check_refutation(run)
    except NO_DECISION as error:
        return ProvedRate(claim.label, Verdict.UNDECIDED, note=str(error))
    gap = max(best.excess, 1e-5)
    note = f"by a numerical test, the assumptions give no rate that is smaller by more than {gap:.2g}"
    return ProvedRate(
        claim.label, Verdict.PROVED, certificate, run, note + " at the parameters tried" * (gap > 1e-5)
    )
