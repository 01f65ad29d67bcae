"""Cutting an expression into tokens, with the signs that people paste from papers."""

import re
import unicodedata
from dataclasses import dataclass

_SIGNS = {"**": "^", "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=", "=": "=="}
_SIGNS |= {"−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "√": "sqrt"}
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_GREEK = "α-ωµ𝛼-𝜔"
NAME = re.compile(rf"[A-Za-z][A-Za-z0-9_]*|[{_GREEK}](?:_[A-Za-z0-9_]+|[0-9]*)")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<name>{NAME.pattern})"
    r"|(?P<raised>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)"
    r"|(?P<sign>\*\*|[<>=!]=|\S)"
)
KEYWORDS = ("and", "or")


@dataclass(frozen=True)
class Token:
    kind: str  # number, name, raised, sign or end
    text: str
    place: int


def spelt_out(name: str) -> str:
    """η as eta, β1 as beta1."""
    if name.isascii():
        return name
    letter = unicodedata.name(unicodedata.normalize("NFKC", name[0])).split()[-1].lower()
    return letter.replace("lamda", "lambda") + name[1:]


def tokens(text: str) -> list[Token]:
    found = []
    for match in _TOKEN.finditer(text):
        kind, word = str(match.lastgroup), _SIGNS.get(match[0], match[0])
        if kind == "raised":
            word = word.translate(_RAISED)
        elif word.lower() in KEYWORDS:
            kind, word = "sign", word.lower()
        elif kind == "name" or word == "sqrt":
            kind, word = "name", spelt_out(word)
        found.append(Token(kind, word, match.start()))
    return [*found, Token("end", "", len(text))]
