"""Each printed identity between numbers is true, and no step is passed over."""

import re

import pytest

import stepcert
from stepcert_proofs.kernel import proofs
from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.polynomials import vanishes
from stepcert_proofs.language.expressions import all_of
from stepcert_proofs.language.parsing import parse_condition, parse_value
from stepcert_proofs.rendering.signs import inequality_lines

MOMENTUM = {
    "assume": "convex-samples",
    "update": {"x": "x + w/2 - eta*grad(x)", "w": "w/2 - eta*grad(x)"},
    "distance": "norm2(x + w) + 4*norm2(w)",
}


def test_a_square_is_shown():
    implication = Implication("ab", all_of([]), [parse_condition("(a - b)^2 <= 2*a^2 + 2*b^2", "ab", "goal")])
    a, b = implication.ratios().ring.gens()
    (line,) = inequality_lines(implication, (proofs.Conclusions((proofs.Square(a + b),)),))
    assert line.text == "2*a^2 + 2*b^2 - (a - b)^2 = (a + b)^2 >= 0."


@pytest.mark.parametrize(
    ("family", "keys"),
    [
        ("sgd-contraction", {"when": "eta <= 1/(12*L)", "rate": "1 - eta*m", **MOMENTUM}),
        ("sgd-contraction", {"when": "eta <= m/L^2 or eta <= m^2/(2*L^3)", "rate": "1 - eta*m"}),
        ("sgd-moment", {"when": "eta < m/(L^2 + C*d)", "contracts": True}),
    ],
)
def test_the_printed_identities_hold(family, keys):
    text = "\n".join(line.text for line in stepcert.verify(family, **keys).reasons())
    found = re.findall(r"^ +(?![ T])([^=\n]+) = ([^=\n]+) >=? 0\.$", text, re.MULTILINE)
    assert found and "certificate" not in text
    for left, right in found:
        assert vanishes(parse_value(f"{left} - ({right})", ["eta", "m", "L", "C", "d"], "an identity"))


def test_one_state_needs_no_split_and_several_have_it_proved():
    keys = {"when": "C == 0 and eta <= 1/L", "rate": "1", "offset": "eta^2*d*S"}
    assert "X(" not in stepcert.verify("sgd-moment", **keys).explanation
    text = stepcert.verify(
        "sgd-contraction", when="eta <= 1/(12*L)", rate="1 - eta*m", **MOMENTUM
    ).explanation
    assert "X(x, w)" in text and "a reflection that turns z towards y" in text


def test_the_curvature_has_its_stated_ends():
    text = stepcert.verify("sgd-contraction", when="eta <= m/L^2", rate="1 - eta*m").explanation
    values = dict(re.findall(r"^  c\((\w)\) = (.+)[.,]$", text, re.MULTILINE))
    for end in "mL":
        gap = f"{values['h'].replace('h', end)} - ({values[end]})"
        assert vanishes(parse_value(gap, ["eta", "m", "L"], "c"))
