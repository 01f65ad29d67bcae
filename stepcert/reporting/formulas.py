"""LaTeX as MathML that can run over several lines.

Chromium never breaks a formula, so a long one becomes a row of short ones, with a break allowed between them.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import unescape
from itertools import accumulate, pairwise
from textwrap import wrap
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_WIDEST = 12.0  # in em: what fits a telephone, at the deepest indent
_TOKEN_PIECE = 8  # characters, of a number or name that is wider than that
_RELATIONS, _SUMS = frozenset("=<>≤≥≠←→⇒↦∼~∈⪯⪰"), frozenset("+−±")
_OPENING, _CLOSING, _BARS = frozenset("([{⟨"), frozenset(")]}⟩"), frozenset("|‖")
_SCRIPTED = ("msub", "msup", "msubsup")
_WIDE_SPACES = ("1em", "2em")
_TALL = ("mfrac", "mtable", "msqrt")
_GROUPS = ("mrow", "mstyle", "mpadded", "mtd")


@lru_cache(maxsize=4096)
def formula_pieces(latex: str, display: bool = False) -> tuple[Markup, ...]:
    """`math` elements that read as the formula when they stand side by side."""
    root = convert_to_element(latex)
    for element in root.iter():
        element.text = element.text and unescape(element.text)
        _restyle(element)
    for element in root.iter():
        _space(list(element))
    scale = 1.0 if display else 0.75
    atoms = [atom for row in root for part in row for atom in _narrow(part, scale)]
    _space(atoms)
    style = {"displaystyle": "true"} if display else {}
    pieces = (_element("math", piece, **style) for piece in _split(atoms, scale))
    return tuple(Markup(tostring(piece, "unicode", short_empty_elements=False)) for piece in pieces)


def _element(
    tag: str, children: Iterable[Element] = (), text: str | None = None, **attributes: str
) -> Element:
    element = Element(tag)
    element.attrib, element.text = attributes, text
    element.extend(children)
    return element


def _sign(text: str) -> Element:
    return _element("mo", text=text, stretchy="false")


def _restyle(element: Element) -> None:
    """As TeX would have it: upright Greek capitals, low brackets, and no space around bars and slashes."""
    text = element.text or ""
    if element.tag == "mi" and len(text) == 1 and "Α" <= text <= "Ω":
        element.set("mathvariant", "normal")
    elif text in _RELATIONS or text in _SUMS:
        element.tag = "mo"
    elif text in ("*", "′", "″"):
        element.tag, element.text = "mi", text.replace("*", "∗")
        element.set("class", "raised")
    elif element.tag == "mrow" and not any(part.tag in _TALL for part in element.iter()):
        for bracket in element.findall("mo[@fence]"):
            bracket.set("stretchy", "false")
    elif element.tag == "mo" and (text in _BARS or text in ("/", "√")):
        element.attrib |= {"lspace": "0", "rspace": "0"}
    elif element.tag == "mo" and text.isalpha():
        element.attrib |= {"lspace": "0.17em", "rspace": "0.1em"}


def _space(row: list[Element]) -> None:
    """A sign keeps its spacing at the end of a piece, and has none where it only negates."""
    for before, atom in pairwise([_sign("("), *row]):
        if atom.text in _RELATIONS or atom.text in _SUMS:
            opens = before.text in _OPENING or before.text in _RELATIONS or before.text == ","
            atom.set("form", "prefix" if opens and atom.text in _SUMS else "infix")


def _width(element: Element, scale: float) -> float:
    """An estimate in em, on the wide side. `scale` is the size of a fraction's parts."""
    widths = [_width(child, scale) for child in element]
    match element.tag:
        case "mfrac":
            return scale * max(widths) + 0.4
        case tag if tag in _SCRIPTED:
            return widths[0] + 0.75 * max(widths[1:])
        case "mtable":
            return max(widths, default=0)
        case "msqrt" | "mtd" | "mspace":
            return sum(widths) + 1
    text = element.text or ""
    if text in _RELATIONS or text in _SUMS:
        return 1.35
    return sum(widths) + sum(0.85 if c.isupper() or c in "mw" else 0.55 for c in text)


def _narrow(element: Element, scale: float) -> Iterator[Element]:
    """The element, or if it is too wide the same mathematics written along the line."""
    if _width(element, scale) <= _WIDEST:
        yield element
        return
    for part in _along_the_line(element):
        if part.text in _OPENING | _CLOSING | _BARS:
            part.set("stretchy", "false")
        yield from [part] if part is element else _narrow(part, scale)


def _along_the_line(element: Element) -> list[Element]:
    match element.tag, list(element):
        case "mfrac", [above, below]:
            # The outer brackets keep a factor that follows out of the denominator.
            slash = _element("mo", text="/", lspace="0", rspace="0")
            return [_sign("["), *_bracketed(above), slash, *_bracketed(below), _sign("]")]
        case "msqrt", inside:
            return [_sign("("), *inside, _element("msup", [_sign(")"), _element("mn", text="1/2")])]
        case tag, [base, *scripts] if tag in _SCRIPTED and len(base):
            while base.tag == "mrow" and len(base) == 1:
                base = base[0]
            is_closed = len(base) and base[-1].text in _CLOSING | _BARS
            *start, last = list(base) if is_closed else [_sign("("), base, _sign(")")]
            last.set("stretchy", "false")
            return [*start, _element(tag, [last, *scripts])]
        case "mtable", rows:
            marked = [(";" if cell is row[0] else ",", cell) for row in rows for cell in row]
            return [part for mark, cell in marked for part in (_sign(mark), cell)][1:]
        case tag, parts if tag in _GROUPS:
            return parts
        case tag, []:
            return [_element(tag, text=part) for part in wrap(element.text or "", _TOKEN_PIECE)]
    return [element]


def _bracketed(element: Element) -> list[Element]:
    is_single = element.tag == "mrow" and len(element) == 1 and not len(element[0])
    return [element] if is_single else [_sign("("), element, _sign(")")]


def _split(atoms: list[Element], scale: float) -> Iterator[list[Element]]:
    """Break at the best places, and again within each piece that is still too wide."""
    if len(atoms) < 2 or sum(_width(atom, scale) for atom in atoms) <= _WIDEST:
        yield atoms
        return
    signs = [atom[0].text if atom.tag in _SCRIPTED else atom.text for atom in atoms]
    brackets = accumulate((sign in _OPENING) - (sign in _CLOSING) for sign in signs)
    bars = accumulate(sign in _BARS for sign in signs)
    depths = (open_brackets + count % 2 for open_brackets, count in zip(brackets, bars, strict=True))
    costs = [_cost(*pair, depth) for pair, depth in zip(pairwise(atoms), depths, strict=False)]
    least = min(costs)
    cuts = [0, *(place for place, cost in enumerate(costs, 1) if cost == least), len(atoms)]
    for start, end in pairwise(cuts):
        yield from _split(atoms[start:end], scale)


def _cost(before: Element, after: Element, depth: int) -> tuple[bool, int, int]:
    """Of a break between two atoms: lowest after a relation, and outside brackets."""
    places = (
        before.text in _RELATIONS or before.text in (",", ";") or before.get("width") in _WIDE_SPACES,
        before.get("form") == "infix",
        after.text in _OPENING or before.tag == "mspace" or before.text in ("/", "·", "⋅"),
        after.tag != "mo" and before.tag != "mo",
        True,
    )
    kind = places.index(True)
    return kind > 2, depth, kind
