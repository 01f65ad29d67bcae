"""Lines put together: as LaTeX for a paper, and as Markdown for a notebook."""

from collections.abc import Iterable, Iterator, Mapping

from stepcert_proofs.rendering.breaking import aligned
from stepcert_proofs.rendering.escaping import escaped, inert
from stepcert_proofs.rendering.lines import Aside, Display, Line, Math

type Sections = Mapping[str, Iterable[Line]]  # by their titles, which are plain text

_LONGEST_LINE = 600


def abridged(line: Line) -> str:
    """For a terminal. What the user may paste stays whole."""
    if len(text := line.text) <= _LONGEST_LINE or isinstance(line, Aside) or not line.indent:
        return text
    return f"{text[: _LONGEST_LINE // 3]} ... ({len(text)} characters, which --latex prints in full)"


def _joined(lines: Iterable[Line]) -> Iterator[Line]:
    """With each display whole."""
    found: list[Line] = []
    for line in lines:
        if isinstance(line, Display) and line.continues and isinstance(last := found[-1], Display):
            found[-1] = Display(Math("@ @", "@ @")(last.formula, line.formula), line.end, last.indent)
        else:
            found.append(line)
    return iter(found)


def _latex(lines: Iterable[Line]) -> Iterator[str]:
    """Sentences run on as a paragraph. An indented line stands alone, and an empty one ends a paragraph."""
    apart = False
    for line in _joined(lines):
        if isinstance(line, Aside):
            yield "% " + " ".join(line.text.split())
        elif isinstance(line, Display):
            rows = aligned(line.formula.latex)
            body = " \\\\\n".join(rows) + line.end
            yield f"\\begin{{align*}}\n{body}\n\\end{{align*}}" if rows[1:] else rf"\[ {body} \]"
        elif not line.pieces:
            yield r"\par\smallskip"
            apart = True
        elif line.indent:
            depth = min(line.indent, 6)
            start = rf"\par{{\raggedright\leftskip={depth + 1}em\noindent\hspace*{{-1em}}"
            yield rf"{start}{line.written(escaped)}\par}}"
            apart = True
        else:
            yield r"\par\noindent " * apart + line.written(escaped)
            apart = False


def latex_sections(sections: Sections) -> str:
    """For a paper that loads amsmath and amssymb."""
    parts = [r"\begingroup\allowdisplaybreaks\setlength{\emergencystretch}{\linewidth}"]
    for title, lines in sections.items():
        parts += [rf"\paragraph{{{escaped(title)}.}}\leavevmode", *_latex(lines)]
        parts += [r"\hspace*{\fill}$\square$"] * (title == "Proof")
    return "\n".join([*parts, r"\par\endgroup", ""])


def markdown_sections(sections: Sections) -> str:
    parts = []
    for title, lines in sections.items():
        parts.append(f"**{inert(title)}.**")
        for line in _joined(lines):
            if isinstance(line, Display):
                rows = r" \\ ".join(aligned(line.formula.latex))
                parts.append(rf"$$\begin{{aligned}} {rows}{line.end} \end{{aligned}}$$")
            else:
                parts.append("&emsp;" * line.indent + line.written(inert))
    return "\n\n".join(filter(None, parts))
