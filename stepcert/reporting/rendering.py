"""Filling the templates. Mathematics becomes MathML and figures inline images, so no script is needed."""

import platform
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from io import BytesIO
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert
from markupsafe import Markup

from stepcert_proofs.rendering import Line
from stepcert_proofs.rendering.lines import typeset
from stepcert_theory.assumptions import TRUSTED_BASE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LIBRARIES = ("stepcert", "python-flint", "z3-solver", "sympy", "numpy", "scipy", "numba")


def _formula(latex: str, display: str = "block") -> Markup:
    """The LaTeX is our own: of the user's text, only names that the parser accepted are in it."""
    return Markup(convert(latex, display=display))


def _line(line: Line) -> Markup:
    return Markup().join(p if isinstance(p, str) else _formula(p.latex, "inline") for p in line.pieces)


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
    environment.filters |= {"formula": _formula, "line": _line, "image": _image}
    environment.filters |= {"tally": Counter, "typeset": typeset}
    environment.globals |= {
        "facts": TRUSTED_BASE,
        "versions": {name: version(name) for name in _LIBRARIES} | {"Python": platform.python_version()},
    }
    return environment.get_template(template).render(values)
