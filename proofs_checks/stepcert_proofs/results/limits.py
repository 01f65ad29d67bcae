"""A condition on the step that is proved: for a lemma, or of a shape that the user chose."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from stepcert_proofs.deadline import Deadline
from stepcert_proofs.kernel.checker import require
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate, check_lemma
from stepcert_proofs.kernel.lemma.refutation import Refutation
from stepcert_proofs.kernel.proofs import Certificate
from stepcert_proofs.language.exact import evaluate, holds, tidy
from stepcert_proofs.language.expressions import Expr, symbol
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.notation.printing import text, to_sympy, worded
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_proofs.rendering.documents import Sections
from stepcert_proofs.rendering.lemma.refutations import told_refutation
from stepcert_proofs.results.lemma import LemmaResult
from stepcert_proofs.results.typesetting import Typeset, remarks, story, undecided
from stepcert_proofs.results.verify import Result
from stepcert_proofs.search.decide import NO_DECISION
from stepcert_proofs.search.lemma.guarding import searching
from stepcert_proofs.search.lemma.limits import Limit, find_limit
from stepcert_proofs.verdicts import Verdict

_SHARP = 1.005  # a loss below this is the solver's error, or that of three digits


@dataclass(frozen=True)
class ProvedSteps(Typeset):
    """Proved means that these steps suffice. `beyond` and `note` say how near to the limit they come."""

    label: str
    verdict: Verdict
    condition: Expr | None = None  # the step size <= or < its limit; None if every step is valid
    certificate: LemmaCertificate | Certificate | None = field(default=None, repr=False)
    constant: Fraction | None = None
    found: dict[str, str] = field(default_factory=dict)
    beyond: Counterexample | None = None
    refutation: Refutation | None = field(default=None, repr=False)
    note: str | None = None

    @property
    def checked_by(self) -> tuple[str, ...]:
        return ("certificate",) if self.certificate else ()

    @property
    def certificates(self) -> tuple[LemmaCertificate | Certificate | Refutation, ...]:
        return tuple(filter(None, (self.certificate, self.refutation)))

    @property
    def strict(self) -> bool | None:
        return (not self.condition or self.condition.op == "<") if self.certificate else None

    @cached_property
    def bound(self) -> Any:
        """A SymPy expression, infinity if every step is valid, or None if no bound was proved."""
        from sympy import oo

        return (to_sympy(self.condition.args[1]) if self.condition else oo) if self.certificate else None

    def sections(self) -> Sections:
        if not (found := self.certificate):
            return undecided(self.label, self.note)
        if isinstance(found, Certificate):
            lemma = Result(found.claim, self.verdict, certificate=found)
        else:
            lemma = LemmaResult(found.claim, self.verdict, certificate=found)
        return {**lemma.sections(), **remarks(self.note), **story(self.beyond, "A longer step")}

    def __str__(self) -> str:
        if not self.certificate:
            return f"{self.label}: {self.verdict}\n  {self.note}"
        lines = ["A certificate proves the claim for these steps" + (", with" if self.found else ".")]
        lines += [f'  {key} = "{value}"' for key, value in self.found.items()]
        lines += [f"Note: {self.note}."] * bool(self.note)
        lines += [f"  {line}" for line in self.beyond.lines()] if self.beyond else []
        steps = text(self.condition) if self.condition else "every step"
        return "\n".join([f"{self.label}: {steps}", *(f"  {line}" for line in lines)])

    def to_json(self) -> dict[str, Any]:
        open_keys = ("potential", "distance")
        return {
            "label": self.label,
            "verdict": self.verdict,
            "bound": (text(self.condition.args[1]) if self.condition else "oo") if self.certificate else None,
            "strict": self.strict,
            "constant": self.constant and str(self.constant),
            "found": {key: value for key, value in self.found.items() if key not in open_keys},
            "potential": next(filter(None, map(self.found.get, open_keys)), None),
            "checked_by": list(self.checked_by),
            "beyond": self.beyond and self.beyond.to_json(),
            "note": self.note,
        }


def how_far(condition: Expr, beyond: Counterexample) -> str:
    """The instance's step as a multiple of the bound, rounded up."""
    require(not holds(condition, beyond.parameters), "the instance lies within the bound")
    ratio = tidy(evaluate(condition.args[0] / condition.args[1], beyond.parameters))
    return f"at most {-(-float(ratio) * 1000 // 1) / 1000:g} times the bound"


def _note(limit: Limit, claim: LemmaClaim, condition: Expr, beyond: Counterexample | None) -> str:
    if limit.loss <= _SHARP:
        notes = [
            "by a numerical test, the inequalities that a proof may use allow no "
            f"{'larger constant' if limit.constant else 'longer step at any parameters tried'}"
        ]
    else:
        times = f"up to {limit.loss:.4g} times" if limit.loss < 1e4 else "far"
        notes = [
            "this may lose something: by a numerical test, the inequalities that a proof may use allow "
            f"steps {times} longer at some parameters"
        ]
    if not (beyond and limit.beyond):
        return "; ".join([*notes, "no instance was found that breaks a longer step"])
    if limit.beyond.factor is not None:
        scope = "the method itself misses the rate, whatever the potential"
    elif claim.update:
        scope = "the bound fails for this potential, which another potential may outlast"
    else:
        scope = "the inequality fails, which need not mean that the method diverges"
    return "; ".join([*notes, f"on the instance below, at a step of {how_far(condition, beyond)}, {scope}"])


@worded()
def lemma_steps(claim: LemmaClaim, time_limit: float) -> ProvedSteps:
    """Each sentence is worded from a certificate that the kernel has checked, or is called numerical."""
    deadline = Deadline(time_limit)
    try:
        with searching(deadline):
            limit = find_limit(claim, deadline)
        asked = replace(claim, when=None, shape=None)
        check_lemma(
            certificate := replace(limit.certificate, claim=replace(asked, when=limit.certificate.claim.when))
        )
        lemma, found = certificate.lemma, dict(certificate.found)
        if not certificate.claim.when:
            return ProvedSteps(claim.label, Verdict.PROVED, None, certificate, found=found)
        require(
            lemma.when.op in ("<", "<=") and lemma.when.args[0] == symbol(lemma.variables[0]),
            "no bound on the step",
        )
        refutation = limit.beyond and replace(limit.beyond, claim=asked)
        beyond = told_refutation(refutation) if refutation else None
        note = _note(limit, claim, lemma.when, beyond)
    except NO_DECISION as error:
        return ProvedSteps(claim.label, Verdict.UNDECIDED, note=str(error))
    return ProvedSteps(
        claim.label, Verdict.PROVED, lemma.when, certificate, limit.constant, found, beyond, refutation, note
    )
