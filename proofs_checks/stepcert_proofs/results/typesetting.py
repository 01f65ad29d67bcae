"""What every result can do once it has its lines: LaTeX for a paper, and a typeset view in Jupyter."""

from abc import ABC, abstractmethod

from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_proofs.rendering.documents import Sections, latex_sections, markdown_sections
from stepcert_proofs.rendering.lines import Line, typeset


class Typeset(ABC):
    @abstractmethod
    def sections(self) -> Sections:
        """The statement, and then its proof or counterexample, each under its title."""

    def latex(self) -> str:
        """To paste into a paper that loads amsmath and amssymb."""
        return latex_sections(self.sections())

    def _repr_markdown_(self) -> str:
        return markdown_sections(self.sections())


def story(example: Counterexample | None, title: str = "Counterexample") -> Sections:
    return {title: list(map(typeset, example.lines()))} if example else {}


def remarks(note: str | None) -> Sections:
    return {"Remark": [Line(f"{note[0].upper()}{note[1:]}.")]} if note else {}


def undecided(label: str, note: str | None, example: Counterexample | None = None) -> Sections:
    return {f"Undecided ({label})": [Line(f"{note}.")], **story(example)}
