"""Lines put together: as LaTeX for a paper, and as Markdown for a notebook."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping

from stepcert_proofs.rendering.breaking import aligned, inline
from stepcert_proofs.rendering.lines import Aside, Display, Line, Math

type Sections = Mapping[str, Iterable[Line]]  # by their titles, which are plain text

_LONGEST_LINE = 600
_ESCAPES = {c: f"\\{c}" for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "−": "$-$",
    "∇": r"$\nabla$",
    "‖": r"$\|$",
}
# What pdflatex sets in its default fonts, with no package.
_SETTABLE = re.compile(r"[ -~Łłßøæœ–—‘’“”]|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
_GREEK = re.compile(r"GREEK SMALL LETTER (?!OMICRON)(\w+)")


def _character(character: str) -> str:
    if character in _ESCAPES or character.isspace():
        return _ESCAPES.get(character, " ")
    if greek := _GREEK.fullmatch(unicodedata.name(character, "")):
        return f"$\\{greek[1].lower().replace('lamda', 'lambda')}$"
    is_latin = ord(character) < 0x17F or character in "–—‘’“”"
    if is_latin and _SETTABLE.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    return rf"[U+{ord(character):04X}]\allowbreak{{}}"


def escaped(prose: str) -> str:
    """A character that pdflatex would stop at is given by its code."""
    return "".join(map(_character, prose))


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


def _prose(line: Line, escape: Callable[[str], str]) -> str:
    return "".join(escape(p) if isinstance(p, str) else f"${inline(p.latex)}$" for p in line.pieces)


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
            yield rf"{start}{_prose(line, escaped)}\par}}"
            apart = True
        else:
            yield r"\par\noindent " * apart + _prose(line, escaped)
            apart = False


def latex_sections(sections: Sections) -> str:
    """For a paper that loads amsmath and amssymb."""
    parts = [r"\begingroup\allowdisplaybreaks\setlength{\emergencystretch}{\linewidth}"]
    for title, lines in sections.items():
        parts += [rf"\paragraph{{{escaped(title)}.}}\leavevmode", *_latex(lines)]
        parts += [r"\hspace*{\fill}$\square$"] * (title == "Proof")
    return "\n".join([*parts, r"\par\endgroup", ""])


def _inert(prose: str) -> str:
    """Neither Markdown nor HTML. In an element of its own, a $ or \\ starts no formula."""

    def entity(found: re.Match[str]) -> str:
        code = f"&#{ord(found[0])};"
        return f"<span>{code}</span>" if found[0] in "$\\" else code

    return re.sub(r"[^\w ,.;()]|_", entity, prose)


def markdown_sections(sections: Sections) -> str:
    parts = []
    for title, lines in sections.items():
        parts.append(f"**{_inert(title)}.**")
        for line in _joined(lines):
            if isinstance(line, Display):
                rows = r" \\ ".join(aligned(line.formula.latex))
                parts.append(rf"$$\begin{{aligned}} {rows}{line.end} \end{{aligned}}$$")
            else:
                parts.append("&emsp;" * line.indent + _prose(line, _inert))
    return "\n\n".join(filter(None, parts))
