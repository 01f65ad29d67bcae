"""Filling the templates. Mathematics becomes MathML and figures inline images, so no script is needed."""

import platform
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from importlib.resources import files
from io import BytesIO
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from stepcert.reporting.formulas import formula_pieces
from stepcert.reporting.prose import with_formulas
from stepcert_proofs.rendering import Line
from stepcert_theory.assumptions import TRUSTED_BASE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LIBRARIES = ("stepcert", "python-flint", "z3-solver", "clarabel", "sympy", "numpy", "scipy", "numba")


def _formula(latex: str, display: bool = False, ending: str = "") -> Markup:
    """The LaTeX is our own: of the user's text, only names that the parser accepted are in it."""
    *pieces, last = formula_pieces(latex, display)
    return Markup().join([*pieces, Markup('<span class="tied">{}{}</span>').format(last, ending)])


def _line(line: Line) -> Markup:
    """Punctuation is tied to the formula before it, so that no line begins with a full stop."""
    parts, taken = [], 0
    for piece, following in pairwise([*line.pieces, ""]):
        if isinstance(piece, str):
            parts.append(escape(piece[taken:]))
            taken = 0
        else:
            after = following if isinstance(following, str) else ""
            taken = len(after) - len(after.lstrip(".,;:)”-"))
            parts.append(_formula(piece.latex, ending=after[:taken]))
    return Markup().join(parts)


def _prose(sentence: str) -> Markup:
    return _line(with_formulas(sentence))


def _name(label: str) -> str:
    """Lemma B.3 for lemma-B.3."""
    words = " ".join(label.rsplit("-", 1))
    return words[0].upper() + words[1:]


def _font() -> str:
    font = files("stepcert.reporting").joinpath("font", "report-math.woff").read_bytes()
    return "data:font/woff;base64," + b64encode(font).decode()


def _image(figure: Figure) -> str:
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return "data:image/png;base64," + b64encode(picture.getvalue()).decode()


def render(template: str, values: Mapping[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("stepcert.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"formula": _formula, "line": _line, "prose": _prose}
    environment.filters |= {"image": _image, "name": _name, "tally": Counter}
    environment.globals |= {
        "font": _font(),
        "facts": TRUSTED_BASE,
        "versions": {name: version(name) for name in _LIBRARIES} | {"Python": platform.python_version()},
    }
    return environment.get_template(template).render(values)
