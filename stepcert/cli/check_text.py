"""The ledger on a terminal."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import wrap
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from stepcert.cli.output import VERDICT_STYLES
from stepcert_proofs.ledger import Entry, Ledger
from stepcert_proofs.verdicts import Verdict

_MOST_SURPRISES = 8
_NARROWEST, _WIDEST = 40, 110
_FORMULA = re.compile(r"\S+(?: [-−+=<>≤≥←] \S+)+")
_KINDS = {
    "certificate": "Certificate",
    "replay": "Counterexample",
    "simulation": "Simulation",
    "arithmetic": "Computed",
}


class Paragraph(NamedTuple):
    text: Text | str = ""
    indent: int = 0
    hanging: int = 0  # more indent, for the lines after the first


def show(console: Console, paragraphs: Iterable[Paragraph]) -> None:
    width = min(max(console.width, _NARROWEST), _WIDEST)
    for text, indent, hanging in paragraphs:
        styled, end = Text.assemble(text), 0
        glued = _FORMULA.sub(_unbreakable, styled.plain)
        lines = wrap(glued, width - indent, subsequent_indent=" " * hanging, break_on_hyphens=False)
        for number, line in enumerate(lines or [""]):
            content = line[hanging:] if number else line
            start = glued.index(content, end)
            end = start + len(content)
            margin = " " * (indent + hanging * bool(number))
            console.print(Text.assemble(margin, styled[start:end]), soft_wrap=True)


def _unbreakable(formula: re.Match[str]) -> str:
    return formula[0].replace(" ", "\N{NO-BREAK SPACE}") if len(formula[0]) <= _NARROWEST else formula[0]


def overview(ledger: Ledger) -> Iterator[Paragraph]:
    """The main results and the errors, on one screen."""
    yield Paragraph(Text("Xie and Zhang (NeurIPS 2022), sections A and B of the appendix", "bold"))
    yield Paragraph()
    rows = [(e.label, e.title, _verdict(e), _basis(e)) for e in ledger.main_results]
    yield from _table([("Result", "", "Verdict", "Rests on"), *rows])
    yield Paragraph()
    yield Paragraph(Text("Errors, each with an exact counterexample", "bold"))
    causes = {error.breaks_at for error in ledger.errors}
    for error in ledger.errors:
        marks = " †" * bool(error.reading) + " (breaks the lemma)" * (error.label in causes)
        yield Paragraph(
            Text.assemble((error.label, VERDICT_STYLES[error.verdict]), f": {error.title}{marks}"), 2
        )
        repair = _standing(ledger[str(error.repaired_by)])
        yield Paragraph(Text.assemble("Repair, ", repair, f": {error.repair}"), 4, 2)
    yield Paragraph("† on our reading of the main text, which we have not seen", 2)
    gaps = Counter(e.label.split("/")[0] for e in ledger if e.verdict == Verdict.GAP)
    where = ", ".join(f"{count} under {_short(label)}" for label, count in gaps.items())
    yield Paragraph(f"Gaps, each with a mend: {where}.")
    yield Paragraph("See a result step by step with `stepcert check B.3`; list all with --all.")


def index(ledger: Ledger) -> Iterator[Paragraph]:
    for entry in ledger:
        limit = "  (arithmetic only)" * entry.arithmetic_only
        yield Paragraph(
            Text.assemble(_verdict(entry), " " * (11 - len(entry.verdict)), entry.label, limit), 0, 4
        )


def step_by_step(ledger: Ledger, proofs: bool) -> Iterator[Paragraph]:
    written: set[tuple[str, ...]] = set()  # a lemma shares certificates with its steps
    for number, entry in enumerate(ledger):
        yield from [Paragraph()] * bool(number)
        yield Paragraph(
            Text.assemble((entry.label, "bold"), "  ", _standing(entry), f"  {entry.title}"), 0, 2
        )
        yield Paragraph(entry.statement, 2)
        yield from _labelled("Assumes", "; ".join(entry.assumptions))
        yield from _labelled("Reading", entry.reading)
        for item in entry.evidence:
            yield from _labelled(_KINDS[item.method], item.summary)
            yield from (Paragraph(line, 4, 2) for line in item.details)
            if proofs and item.details not in written:
                written.add(item.details)
                yield from (Paragraph(line.text, 6, 4) for line in item.proof)
        yield from _labelled("Only the arithmetic is certified. Typed in", entry.typed_in)
        yield from _labelled("Undecided", entry.reason)
        yield from _labelled("Lean", "accepted it too" * ("lean" in entry.checked_by))
        yield from _labelled("Depends on", ", ".join(entry.depends_on))
        yield from _labelled("Cited", ", ".join(entry.rests_on))
        yield from _labelled("Textbook facts", ", ".join(entry.trusts))
        yield from _labelled("The proof breaks at", entry.breaks_at or "")
        yield from _labelled("Follows from the error in", entry.caused_by or "")
        yield from _labelled(
            "Repair", entry.repair + (f" See {entry.repaired_by}." if entry.repaired_by else "")
        )
        yield from _labelled("Note", entry.note)


def conclusion(ledger: Ledger) -> Iterator[Paragraph]:
    yield Paragraph()
    yield Paragraph(", ".join(f"{count} {standing}" for standing, count in ledger.counts.items()) + ".")
    if any(item.method == "simulation" for entry in ledger for item in entry.evidence):
        rate = f"{ledger.false_alarm_rate:g}".replace("e-0", "e-")
        yield Paragraph(f"Simulations: seed {ledger.seed}, false-alarm rate {rate} for all together.")
    if ledger.as_expected:
        yield Paragraph(Text("Every verdict is the expected one.", "green"))
        return
    yield Paragraph(Text(f"Not as expected: {len(ledger.surprises)}", "bold red"))
    # A step that only waits for another would hide the cause.
    by_cause = sorted(ledger.surprises, key=lambda entry: entry.reason.startswith("it depends on"))
    for entry in by_cause[:_MOST_SURPRISES]:
        why = entry.reason and f": {entry.reason}"
        yield Paragraph(
            Text.assemble(f"{entry.label} is ", _verdict(entry), f", not {entry.expected}{why}"), 2, 2
        )
    if by_cause[_MOST_SURPRISES:]:
        yield Paragraph(f"and {len(by_cause) - _MOST_SURPRISES} more; list them with --all", 2)


def _verdict(entry: Entry) -> Text:
    return Text(entry.verdict, VERDICT_STYLES[entry.verdict])


def _standing(entry: Entry) -> Text:
    return Text(entry.standing, VERDICT_STYLES[entry.verdict])


def _short(label: str) -> str:
    return label.removeprefix("theorem-")


def _basis(entry: Entry) -> str:
    if entry.verdict == Verdict.CITED:
        return "the literature"
    theorems = [_short(label) for label in entry.rests_on if "/" not in label]
    steps = len(entry.rests_on) - len(theorems)
    cited = " +".join([*theorems, *[str(steps)] * bool(steps)])
    return ", ".join([*entry.checked_by, *[f"{cited} cited"] * bool(cited)])


def _labelled(name: str, content: str) -> Iterator[Paragraph]:
    if content:
        yield Paragraph(Text.assemble((f"{name}: ", "dim"), content), 2, 2)


def _table(rows: list[tuple[Text | str, ...]]) -> Iterator[Paragraph]:
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            Text.assemble(cell, " " * (width - len(cell))) for cell, width in zip(row, widths, strict=True)
        )
        line = Text.assemble(*cells)
        line.rstrip()
        yield Paragraph(line, 0, 4)
