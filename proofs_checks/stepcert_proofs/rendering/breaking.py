"""Formulas in LaTeX that fit a page: brackets that a line may end inside, and rows for long displays."""

import re
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from stepcert_proofs.notation.widths import TOKEN, width

_ROW = 325  # points at 10 pt, so that a row fits 5.5 in at 12 pt too
_SHORT_SIDE, _QUAD = 45, 20
_RELATIONS = ("=", "<", ">", r"\le", r"\ge")
_OPENING, _CLOSING = ("(", "[", r"\langle"), (")", "]", r"\rangle")


def sized(latex: str, displayed: bool) -> str:
    """With a fixed size for each \\left and \\right, since TeX never breaks a line between those."""
    stack: list[list[str]] = [[]]
    tokens = iter(TOKEN.findall(latex))
    for token in tokens:
        if token == r"\left":
            stack.append([next(tokens)])
        elif token == r"\right":
            opening, *inside = stack.pop()
            body, closing = "".join(inside), next(tokens)
            size = ("Big" if displayed else "big") if r"\frac" in body else ""
            if size:
                opening, closing = f"\\{size}l{opening}", f"\\{size}r{closing}"
            # A bare bar is no opening, so a minus after it would be spaced as a difference.
            gap = " " if opening[-1].isalpha() else ""
            body = "{-}" + body[1:] if body.startswith("-") and not size else body
            stack[-1].append(f"{opening}{gap}{body}{closing}{gap}")
        else:
            stack[-1].append(token)
    return re.sub(r" +(?=[ ^,])", "", "".join(stack[0])).strip()


class _Chunk(NamedTuple):
    latex: str
    cost: int  # of starting a row with it


def _chunks(latex: str) -> Iterator[_Chunk]:
    """Cut wherever a row may start. That costs more inside brackets."""
    tokens, start, cost, braces, depth, bars = TOKEN.findall(latex), 0, 0, 0, 0, 0
    for n, token in enumerate(tokens):
        before = tokens[n - 1] if n else ""
        after_a_comma = tokens[max(n - 2, 0) : n] == [",", " "]
        is_sign = token in ("+", "-", *_RELATIONS) and tokens[n + 1 : n + 2] == [" "]
        if not braces and before == " " and n > start:
            inside = 4 * (depth + bars % 2)
            price = inside + (0 if token in _RELATIONS else 1 if is_sign or after_a_comma else 30)
            yield _Chunk("".join(tokens[start:n]), cost)
            start, cost = n, price
        braces += (token == "{") - (token == "}")
        depth += (token in _OPENING) - (token in _CLOSING)
        bars += token == r"\|"
    yield _Chunk("".join(tokens[start:]), cost)


def _rows(chunks: list[_Chunk], room: float) -> list[str]:
    """The cheapest way to cut, where each row costs a little."""
    widths = [width(chunk.latex) for chunk in chunks]
    best: list[tuple[float, int]] = [(0, 0)]
    for end in range(1, len(chunks) + 1):
        used, choice = 0.0, (inf, 0)
        for start in reversed(range(end)):
            used += widths[start]
            if used > room - _QUAD * bool(start) and start < end - 1:
                break
            choice = min(choice, (best[start][0] + chunks[start].cost + 2, start), key=lambda pair: pair[0])
        best.append(choice)
    rows, end = list[str](), len(chunks)
    while end:
        start = best[end][1]
        rows.insert(0, "".join(chunk.latex for chunk in chunks[start:end]).strip())
        end = start
    return rows


def aligned(latex: str) -> list[str]:
    """The rows of a display. Where there are several, each has the & at which they line up."""
    if width(latex := sized(latex, displayed=True)) <= _ROW:
        return [latex]
    chunks, left = list(_chunks(latex)), ""
    if chunks[1:] and chunks[1].cost == 0 and width(chunks[0].latex) <= _SHORT_SIDE:
        left = chunks.pop(0).latex
    first, *later = _rows(chunks, _ROW - width(left))
    return [
        f"{left}&{first}",
        *(rf"&\quad {'' if row.startswith(('+', '-', *_RELATIONS)) else '{}'}{row}" for row in later),
    ]


def inline(latex: str) -> str:
    """In running text TeX breaks at signs by itself; a long formula may also break at a comma."""
    latex = sized(latex, displayed=False)
    return latex.replace(", ", r",\allowbreak ") if width(latex) > _ROW / 3 else latex
