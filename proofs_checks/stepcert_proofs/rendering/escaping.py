"""Prose, which may be the user's, made to stay text in LaTeX and in Markdown."""

import re
import unicodedata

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


def inert(prose: str) -> str:
    """Neither Markdown nor HTML. In an element of its own, a $ or \\ starts no formula."""

    def entity(found: re.Match[str]) -> str:
        code = f"&#{ord(found[0])};"
        return f"<span>{code}</span>" if found[0] in "$\\" else code

    return re.sub(r"[^\w ,.;()]|_", entity, prose)
