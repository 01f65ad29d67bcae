"""Lean's verdict on a theorem. A `sorry` is no error to Lean, so the verdict rests on `#print axioms`."""

import re
from dataclasses import dataclass

from stepcert_proofs.rendering.lean import sources
from stepcert_proofs.rendering.lean.toolchain import LIBRARY, run_lean

STANDARD_AXIOMS = ("propext", "Classical.choice", "Quot.sound")
TIME_LIMIT = 300.0

_REPORT = re.compile(r"'claim' (?:depends on axioms: \[(.*)\]|does not depend on any axioms)\s*", re.DOTALL)


@dataclass(frozen=True)
class LeanResult:
    theorem: str  # the statement, as Lean read it
    reason: str  # why Lean did not accept it; empty if it did
    axioms: tuple[str, ...] = ()

    @property
    def accepted(self) -> bool:
        return not self.reason

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Theorem:
    statement: str  # its hypotheses, a colon and its conclusion
    proof: str  # tactics
    preparation: str = ""  # definitions and lemmas that the proof uses
    library: sources.Library = sources.FOR_FAMILIES

    def declared(self, name: str) -> str:
        return f"{self.preparation}theorem {name} {self.statement} := by\n{self.proof}\n"


def check_theorem(theorem: Theorem, time_limit: float = TIME_LIMIT) -> LeanResult:
    lines = (
        f"import {LIBRARY}",
        sources.chapters(["Settings"]),
        theorem.declared("claim"),
        "#print axioms claim",
    )
    output, shown = (
        run_lean("\n".join(lines), time_limit, theorem.library),
        f"theorem claim {theorem.statement}",
    )
    if output.fault.startswith("Tactic `decide` proved"):  # that its checker answers false
        return LeanResult(shown, "the certificate does not prove this claim")
    report = _REPORT.fullmatch(output.answers[0]) if len(output.answers) == 1 else None
    if output.fault or not report:
        return LeanResult(shown, output.fault or "Lean did not list the axioms of the theorem")
    axioms = tuple((report[1] or "").replace(",", " ").split())
    others = [axiom for axiom in axioms if axiom not in STANDARD_AXIOMS]
    if output.saw_sorry and not others:
        others = ["sorryAx"]
    return LeanResult(shown, f"the proof rests on {', '.join(others)}" if others else "", axioms)
