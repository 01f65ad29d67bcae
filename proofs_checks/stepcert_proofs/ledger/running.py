"""The verdict rules, and `check`."""

from collections.abc import Iterable
from dataclasses import replace

from stepcert_proofs import simulated
from stepcert_proofs.deadline import DEFAULT_TIME_LIMIT, checked_seconds
from stepcert_proofs.ledger.entries import Entry, Evidence, Ledger
from stepcert_proofs.ledger.paper import SECTIONS_OF_THE_APPENDIX, STEPS
from stepcert_proofs.ledger.provers import Provers
from stepcert_proofs.ledger.steps import Step, filled
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.errors import checked_count
from stepcert_theory.names import look_up

# These describe the paper's argument. Every other verdict has to be earned on each run.
_DESCRIPTIVE = (Verdict.CITED, Verdict.GAP, Verdict.UNCHECKED)


def check(
    *labels: str | Iterable[str], seed: int = 0, time_limit: float = DEFAULT_TIME_LIMIT, lean: bool = False
) -> Ledger:
    """Check the paper, or only the results with these labels and the steps below them.

    `time_limit` is in seconds for each proof, which is undecided past it. With `lean`, Lean 4 checks
    the lemmas and the two matrix identities as well.
    """
    seed, time_limit = checked_count("the seed", seed, 0), checked_seconds(time_limit)
    wanted = _selected(labels)
    run = _Run(Provers(seed, time_limit), _objections_of_lean(wanted) if lean else {})
    return Ledger(tuple(map(run.entry, wanted)), seed, simulated.FALSE_ALARM_RATE)


def _selected(labels: Iterable[str | Iterable[str]]) -> list[str]:
    """These results and the steps below them, each once; without any, all."""
    groups = (
        given if isinstance(given, Iterable) and not isinstance(given, str) else [given] for given in labels
    )
    typed = [str(label) for group in groups for label in group]
    named = [name for label in typed for name in SECTIONS_OF_THE_APPENDIX.get(label.upper(), [label])]
    roots = [look_up(name, STEPS, "label") for name in named]
    below = (label for root in roots for label in STEPS if f"{label}/".startswith(f"{root}/"))
    return list(dict.fromkeys(below) or STEPS)


def dependencies(step: Step) -> tuple[str, ...]:
    """A refutation does not spread: what depended on an error depends on its repair."""
    needed = (STEPS[label] for label in step.depends_on)
    return tuple(
        s.repaired_by if s.expected == Verdict.REFUTED and s.repaired_by else s.label for s in needed
    )


def cited_under(step: Step) -> tuple[str, ...]:
    needed = [STEPS[label] for label in dependencies(step)]
    found = {s.label for s in needed if s.expected == Verdict.CITED}.union(*map(cited_under, needed))
    return tuple(label for label in STEPS if label in found)


class _Run:
    """Each entry is worked out once, and only when something needs it."""

    def __init__(self, provers: Provers, objections_of_lean: dict[str, str]) -> None:
        self._provers = provers
        self._objections = objections_of_lean
        self._entries: dict[str, Entry] = {}

    def entry(self, label: str) -> Entry:
        if label not in self._entries:
            self._entries[label] = _with_lean(self._work_out(STEPS[label]), self._objections)
        return self._entries[label]

    def _work_out(self, step: Step) -> Entry:
        evidence = tuple(step.work(self._provers))
        verdict, reason = self._verdict(step, evidence)
        methods = {Verdict.PROVED: "certificate", Verdict.REFUTED: "replay", Verdict.SUPPORTED: "simulation"}
        return Entry(
            label=step.label,
            title=step.title,
            statement=filled(step.statement),
            latex=filled(step.latex, latex=True),
            assumptions=tuple(map(filled, step.assumptions)),
            reading=step.reading,
            note=filled(step.note),
            depends_on=dependencies(step),
            rests_on=cited_under(step),
            trusts=tuple(dict.fromkeys((*step.trusts, *(fact for item in evidence for fact in item.trusts)))),
            typed_in=filled(step.typed_in),
            verdict=verdict,
            expected=step.expected,
            checked_by=(methods[verdict],) if verdict in methods else (),
            evidence=evidence,
            reason=reason,
            repair=filled(step.repair),
            repaired_by=step.repaired_by,
            caused_by=step.caused_by,
            breaks_at=step.breaks_at,
        )

    def _verdict(self, step: Step, evidence: tuple[Evidence, ...]) -> tuple[Verdict, str]:
        found = {item.verdict: item for item in reversed(evidence)}
        if Verdict.REFUTED in found:
            return Verdict.REFUTED, ""
        if Verdict.UNDECIDED in found:
            return Verdict.UNDECIDED, found[Verdict.UNDECIDED].summary
        if step.expected in _DESCRIPTIVE:
            return step.expected, ""
        if Verdict.SUPPORTED in found:
            return Verdict.SUPPORTED, ""
        for entry in map(self.entry, dependencies(step)):
            if entry.verdict not in (Verdict.PROVED, Verdict.CITED):
                return Verdict.UNDECIDED, f"it depends on {entry.label}, which is {entry.verdict}"
        if Verdict.PROVED in found:
            return Verdict.PROVED, ""
        return Verdict.UNDECIDED, "no certificate stands under it"


def _objections_of_lean(labels: Iterable[str]) -> dict[str, str]:
    """For each entry that Lean has a proof of: why Lean rejected it, or nothing if Lean accepted it."""
    from stepcert_proofs.ledger.lean_theorems import check_paper

    return {label: "" if result.accepted else result.reason for label, result in check_paper(labels).items()}


def _with_lean(entry: Entry, objections: dict[str, str]) -> Entry:
    if entry.label not in objections or entry.verdict not in (Verdict.PROVED, Verdict.REFUTED):
        return entry
    if objection := objections[entry.label]:
        return replace(
            entry, verdict=Verdict.UNDECIDED, checked_by=(), reason=f"Lean rejected it: {objection}"
        )
    return replace(entry, checked_by=(*entry.checked_by, "lean"))
