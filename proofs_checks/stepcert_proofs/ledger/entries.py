"""What `check` returns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from stepcert_proofs.rendering import Line
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.names import look_up

Method = Literal["certificate", "replay", "simulation", "arithmetic"]
ARITHMETIC_ONLY = "proved (arithmetic only)"


@dataclass(frozen=True)
class Evidence:
    """One thing that was computed for an entry."""

    method: Method
    verdict: Verdict
    summary: str
    details: tuple[str, ...] = ()  # exactly what was checked, or the counterexample in words
    certificate: Any = None
    counterexample: Any = None
    source: Any = None  # the prover's result, the matrix identity or the simulation
    trusts: tuple[str, ...] = ()
    write_statement: Callable[[], Iterable[Line]] = field(default=tuple, repr=False, compare=False)
    write_proof: Callable[[], Iterable[Line]] = field(default=tuple, repr=False, compare=False)

    @property
    def statement(self) -> tuple[Line, ...]:
        """What the certificate shows, with its letters defined."""
        return tuple(self.write_statement())

    @property
    def proof(self) -> tuple[Line, ...]:
        """The certificate in lines that a person can check, each with `text` and `latex`."""
        return tuple(self.write_proof())

    def to_json(self, proofs: bool = False) -> dict[str, Any]:
        written = {"proof": [line.text for line in self.proof]} if proofs else {}
        return {key: getattr(self, key) for key in ("method", "verdict", "summary", "details")} | written


@dataclass(frozen=True)
class Entry:
    """A result of the paper, a step of its proof, a repair or a sharper form."""

    label: str
    title: str
    statement: str
    latex: str  # the statement's main formula; empty if it has none
    assumptions: tuple[str, ...]
    reading: str  # the reading of the paper's main text that the verdict refers to, if it needs one
    note: str  # a remark, which the verdict does not cover
    depends_on: tuple[str, ...]
    rests_on: tuple[str, ...]  # the cited results under it
    trusts: tuple[str, ...]  # the keys of the textbook facts in `TRUSTED_BASE` that its own proof starts from
    typed_in: str  # what its certificates take for granted, if they cover only its arithmetic
    verdict: Verdict
    expected: Verdict
    checked_by: tuple[str, ...]
    evidence: tuple[Evidence, ...]
    reason: str  # why it is undecided
    repair: str  # how to mend an error or a gap
    repaired_by: str | None  # the entry that checks the repair
    caused_by: str | None  # the error that this one follows from
    breaks_at: str | None  # the step of its proof that makes it false

    @property
    def is_main(self) -> bool:
        return "/" not in self.label

    @property
    def arithmetic_only(self) -> bool:
        return self.verdict == Verdict.PROVED and bool(self.typed_in)

    @property
    def standing(self) -> str:
        """The verdict, with the limit of a proof that has one."""
        return ARITHMETIC_ONLY if self.arithmetic_only else self.verdict.value

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expected

    @property
    def counterexample(self) -> Any:
        return next((item.counterexample for item in self.evidence if item.counterexample), None)

    def to_json(self, proofs: bool = False) -> dict[str, Any]:
        return vars(self) | {
            "arithmetic_only": self.arithmetic_only,
            "evidence": [item.to_json(proofs) for item in self.evidence],
            "counterexample": self.counterexample and self.counterexample.to_json(),
        }

    def __repr__(self) -> str:
        return f"<{self.label}: {self.standing}>"


@dataclass(frozen=True)
class Ledger:
    """The entries that were asked for, in the paper's order. Index it by label, as in `ledger["B.3"]`."""

    claims: tuple[Entry, ...]
    seed: int
    false_alarm_rate: float  # of all simulations together

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.claims)

    def __len__(self) -> int:
        return len(self.claims)

    def __getitem__(self, label: str) -> Entry:
        entries = {entry.label: entry for entry in self.claims}
        return entries[look_up(label, entries, "checked label")]

    @property
    def main_results(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.claims if entry.is_main)

    @property
    def errors(self) -> tuple[Entry, ...]:
        """The paper's errors, without those that only follow from another. Each has a repair."""
        return tuple(e for e in self.claims if e.verdict == e.expected == Verdict.REFUTED and not e.caused_by)

    @property
    def surprises(self) -> tuple[Entry, ...]:
        return tuple(entry for entry in self.claims if not entry.as_expected)

    @property
    def as_expected(self) -> bool:
        return not self.surprises

    @property
    def counts(self) -> dict[str, int]:
        """How many entries have each standing."""
        found = Counter(entry.standing for entry in self.claims)
        order = dict.fromkeys([Verdict.PROVED.value, ARITHMETIC_ONLY, *map(str, Verdict)])
        return {standing: found[standing] for standing in order if found[standing]}

    def below(self, label: str) -> tuple[Entry, ...]:
        prefix = self[label].label + "/"
        return tuple(entry for entry in self.claims if entry.label.startswith(prefix))

    def to_json(self, proofs: bool = False) -> dict[str, Any]:
        return {
            "claims": [entry.to_json(proofs) for entry in self.claims],
            "counts": self.counts,
            "as_expected": self.as_expected,
            "seed": self.seed,
            "false_alarm_rate": self.false_alarm_rate,
        }
