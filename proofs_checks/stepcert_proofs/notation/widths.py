"""How wide our own LaTeX comes out, in points of a 10 pt font. The estimate errs on the wide side."""

import re
from collections.abc import Iterator

TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.")
_SCRIPT = 0.8
_LETTER, _CAPITAL = 5.8, 8.0
_WIDTHS = {
    **dict.fromkeys((" ", r"\left", r"\right", r"\mathrm", r"\mathbb", r"\text", r"\allowbreak"), 0.0),
    **dict.fromkeys((r"\bigl", r"\bigr", r"\,", r"\operatorname"), 1.7),
    **dict.fromkeys((r"\Bigl", r"\Bigr", "[", "]", "|"), 2.8),
    **dict.fromkeys(("(", ")", r"\langle", r"\rangle", "i", "j", "l", "t"), 4.0),
    **dict.fromkeys((*"0123456789,/", r"\|"), 5.0),
    **dict.fromkeys(("m", "w", r"\nabla", r"\cdot"), 8.5),
    **dict.fromkeys(("+", "-", "M", "W", r"\sqrt"), 12.3),
    **dict.fromkeys(("=", "<", ">", r"\le", r"\ge", r"\in"), 13.4),
    **dict.fromkeys((r"\min", r"\max", r"\sum", r"\dots"), 20.0),
}


def _next(tokens: Iterator[str], token: str) -> float:
    """Of one token, with the arguments that it takes from `tokens`."""
    if token == "{":
        return sum(_next(tokens, inner) for inner in iter(lambda: next(tokens), "}"))
    if token == r"\frac":
        return max(_next(tokens, next(tokens)), _next(tokens, next(tokens))) + 2.4
    if token in "^_":
        return _SCRIPT * _next(tokens, next(tokens))
    return _WIDTHS.get(token, _CAPITAL if token.isupper() else _LETTER)


def width(latex: str) -> float:
    tokens = iter(TOKEN.findall(latex))
    return sum(_next(tokens, token) for token in tokens)
