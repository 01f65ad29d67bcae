"""Random lemmas near their thresholds: made-up methods at fixed parameters, and edits of true lemmas."""

import re
from dataclasses import dataclass
from fractions import Fraction

from tests.lemmas.oracle.worlds import valid_worlds

# G(point, draw) is a sampled gradient or operator, and P the prox, the projection or nothing.
STEPS = [
    ["x1 = P(x - eta*G(x, i))"],
    ["x1 = P(x - eta*G(x, i) + (x - w)/4)"],
    ["y = x + (x - w)/3", "x1 = P(y - eta*G(y, i))"],
    ["y = P(x - eta*G(x, i))", "x1 = P(x - eta*G(y, i))"],
    ["y = x - eta*G(x, i)", "x1 = P(x - eta*G(y, j))"],
    ["y = x - eta*G(x, i)", "x1 = y - eta*G(y, i)"],
    ["y = x - eta*G(x, i)", "x1 = x - eta*G(y)"],
    ["y = x + eta*G(x, i)/4", "x1 = x - eta*G(y, i)"],
    ["x1 = P(x - eta*(G(x, i) - G(w, i) + G(w)))"],
    ["x1 = P(x - eta*(2*G(x, i) - G(w, i)))"],
    ["x1 = P(x - eta*G(w, i))"],
    ["x1 = P(x - eta*choice(1/3, G(x), G(x, i)))"],
    ["y = choice(1/2, x, w)", "x1 = x - eta*G(y, i)"],
    ["x1 = P(x - eta*average(2, G(x, i)))"],
    ["y = x - eta*average(2, G(x, i))", "x1 = (y + x - eta*G(x, i))/2"],
    ["x1 = P(x - eta*(G(x, i) + G(x, j))/2)"],
    ["y = x - eta*G(x, i)", "x1 = x - eta*E(G(y, i))"],
    ["x1 = IMPLICIT(eta, x, i)"],
]
FUNCTIONS = [
    ["each sample of f is strongly_convex(M), smooth(1)"],
    ["each sample of f is convex, smooth(1)"],
    ["f is strongly_convex(M)", "each sample of f is convex, smooth(1)"],
    ["f is strongly_convex(M)", "each sample of f is smooth(1)"],
    ["f is strongly_convex(M), smooth(1)", "each sample of f is convex, smooth(2)"],
]
OPERATORS = [
    ["each sample of F is strongly_monotone(M), lipschitz(1)"],
    ["F is strongly_monotone(M)", "each sample of F is cocoercive(1)"],
    ["F is strongly_monotone(M)", "each sample of F is monotone, lipschitz(1)"],
]
MEASURES = ["E(norm2(x1 - xs))", "E(norm2(x1 - xs))", "E(norm2(G(x1) - G(xs)))", "norm2(E(x1) - xs)"]


@dataclass(frozen=True)
class Method:
    keys: dict
    parameters: dict
    left: str
    right: str

    def claim(self, factor):
        return self.keys | {"show": f"{self.left} <= {factor}*({self.right})"}


def pick(random, options):
    return options[random.integers(len(options))]


def some_method(random, for_pepit=False):
    is_function = for_pepit or random.random() < 0.75
    steps, is_random = pick(random, STEPS), random.random() < 0.7
    classes = pick(random, FUNCTIONS[:2] if for_pepit else FUNCTIONS if is_function else OPERATORS)
    if "IMPLICIT" in steps[0] and "convex" not in classes[-1] and is_function:
        classes = FUNCTIONS[0]
    outer = (
        pick(random, ["", "", "prox(h, eta, ", "project(K, "]) if is_function and "P(" in steps[-1] else ""
    )
    left = pick(random, MEASURES + ["E(f(x1)) - f(xs)"] * 2 * (is_function and not outer))
    right = "norm2(x - xs)" + " + norm2(w - xs)" * any("w" in step for step in steps)
    right += " + E(norm2(G(xs, i) - G(xs)))" * is_random
    is_random |= any("average" in step for step in steps)

    def filled(text):
        text = text.replace("P(", outer or "(").replace("G(", "f'(" if is_function else "F(")
        text = text.replace("IMPLICIT(", "prox(f, " if is_function else "resolvent(F, ").replace("M", least)
        return text if is_random else re.sub(r", [ij]\)", ")", text).replace("each sample of ", "")

    if is_random and "xs, i" not in right:
        right += " + E(norm2(G(xs, i) - G(xs)))"
    eta, least = pick(random, ["1/8", "1/4", "1/2", "1", "3/2"]), pick(random, ["1/10", "1/4", "1/2"])
    ending = {"": "", "prox(h, eta, ": " + h", "project(K, ": " over K"}[outer]
    keys = {
        "given": f"eta == {eta}",
        "functions": ["f", "h"][: is_function + ("h," in outer)],
        "operators": [] if is_function else ["F"],
        "sets": ["K"] * ("K" in outer),
        "vectors": ["x", *["w"] * ("w" in right), "xs"],
        "draws": ["i", "j"][: is_random * (1 + any(", j" in step for step in steps))],
        "assume": [
            *map(filled, classes),
            *["h is convex"] * ("h," in outer),
            f"xs minimizes f{ending}" if is_function else "F(xs) = 0",
        ],
        "steps": list(map(filled, steps)),
    }
    return Method(keys, {"eta": float(Fraction(eta))}, filled(left), filled(right))


def least_factor(method, random, count):
    """No smaller factor than this can hold, since a world attains it. Also how many worlds were valid."""
    sides = [pair for _, (pair,) in valid_worlds(method.claim(1), random, count, method.parameters)]
    return max((a / b for a, b in sides if b > 1e-4), default=0), len(sides)


def scaled_term(claim, random):
    places = list(re.finditer(r"(?<![\w'(])(norm2|E)\(|eta\*|eta/", claim["show"]))
    at = pick(random, places).start() if places else 0
    factor = pick(random, ["0.5", "0.9", "0.99", "0.999", "1.001", "1.01", "1.1", "2"])
    return claim | {"show": f"{claim['show'][:at]}{factor}*{claim['show'][at:]}"}


def longer_step(claim, random):
    factor = pick(random, ["0.9", "1.001", "1.01", "1.1", "1.5", "2"])
    return claim | {"when": claim["when"].replace("eta", f"(eta/{factor})")} if "when" in claim else claim


def weaker_assumption(claim, random):
    edits = [
        (r"each sample of ", ""),
        (r"convex, smooth", "smooth"),
        (r"strongly_convex\(m\)", "strongly_convex(m/2)"),
        (r"strongly_monotone\(m\)", "monotone"),
        (r"smooth\(L\)", "smooth(1.1*L)"),
        (r"cocoercive", "lipschitz"),
        (r"for all u: (.*)", lambda found: re.sub(r"\bu\b", "x", found[1])),
    ]
    lines = claim.get("assume", [])
    options = [
        (n, new) for n, old in enumerate(lines) for edit in edits if (new := re.sub(*edit, old)) != old
    ]
    n, new = pick(random, options or [(0, None)])
    return claim | {"assume": [*lines[:n], new, *lines[n + 1 :]]} if new else claim


def other_sample(claim, random):
    """A fresh draw reused, a mean taken for a sample, or a sample for the mean."""
    edits = [(r", j\)", ", i)"), (r", i\)", ")"), (r"(f'|F)\((\w+)\)", r"\1(\2, i)")]
    steps = claim.get("steps", []) if claim.get("draws") else []
    options = [
        (n, new) for n, old in enumerate(steps) for e in edits if (new := re.sub(*e, old, count=1)) != old
    ]
    n, new = pick(random, options or [(0, None)])
    return claim | {"steps": [*steps[:n], new, *steps[n + 1 :]]} if new else claim


def edited(claim, random):
    while (
        found := pick(random, [scaled_term, longer_step, weaker_assumption, other_sample])(claim, random)
    ) == claim:
        continue
    return found
