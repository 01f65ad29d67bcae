"""How the paper's steps are written down, before any of them has a verdict."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from stepcert_proofs.ledger.entries import Evidence
from stepcert_proofs.ledger.provers import Provers
from stepcert_proofs.verdicts import Verdict
from stepcert_theory.formulas import formula

Work = Callable[[Provers], Iterable[Evidence]]


@dataclass(frozen=True)
class Step:
    """The fields are those of `Entry`. In the texts, [[name]] stands for the formula of that name."""

    label: str
    title: str
    statement: str
    work: Work
    latex: str = ""
    assumptions: tuple[str, ...] = ()
    reading: str = ""
    note: str = ""
    depends_on: tuple[str, ...] = ()
    trusts: tuple[str, ...] = ()
    typed_in: str = ""
    expected: Verdict = Verdict.PROVED
    repair: str = ""
    repaired_by: str | None = None
    caused_by: str | None = None
    breaks_at: str | None = None


@dataclass
class Section:
    """A main result with its steps. A label that starts with a slash lies below the main result."""

    label: str
    steps: list[Step] = field(default_factory=list)

    def add(self, label: str, title: str, statement: str, work: Work = lambda _: (), **fields: Any) -> None:
        fields["depends_on"] = tuple(map(self._full, fields.get("depends_on", ())))
        for key in fields.keys() & {"repaired_by", "caused_by", "breaks_at"}:
            fields[key] = self._full(fields[key])
        self.steps.append(Step(self._full(label), title, statement, work, **fields))

    def checked(self, label: str, title: str, statement: str, **fields: Any) -> Callable[[Work], Work]:
        """Add a step, with the decorated function as the source of its evidence."""

        def register(work: Work) -> Work:
            self.add(label, title, statement, work, **fields)
            return work

        return register

    def simulated(self, label: str, title: str, statement: str, names: Iterable[str], **fields: Any) -> None:
        def work(provers: Provers) -> list[Evidence]:
            return [provers.simulation(name) for name in names]

        self.add(label, title, statement, work, expected=Verdict.SUPPORTED, **fields)

    def _full(self, label: str) -> str:
        return self.label + label if label[:1] in ("", "/") else label


def expression(name: str) -> Any:
    return formula(name).expression


def filled(template: str, *, latex: bool = False) -> str:
    """Put the formulas into a text, as they stand now."""
    form = "latex" if latex else "text"
    return re.sub(r"\[\[([\w./-]+)\]\]", lambda name: getattr(formula(name[1]), form), template)
