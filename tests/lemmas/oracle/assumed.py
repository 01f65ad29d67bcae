"""What the lines of `assume` say, written out again, and tried at many points."""

import re

import numpy as np

from tests.lemmas.oracle.text import tree

# In these, G is the gradient or the operator, V the function, and XS the solution.
TANGENT = "V(v, ?) + dot(G(v, ?), u - v)"
MOVES = "dot(G(u, ?) - G(v, ?), u - v)"
CHANGE = "norm2(G(u, ?) - G(v, ?))"
DEFINITIONS = {
    "convex": f"V(u, ?) >= {TANGENT}",
    "strongly_convex": f"V(u, ?) >= {TANGENT} + C/2*norm2(u - v)",
    "weakly_convex": f"V(u, ?) >= {TANGENT} - C/2*norm2(u - v)",
    "smooth": f"{CHANGE} <= C^2*norm2(u - v) and V(u, ?) <= {TANGENT} + C/2*norm2(u - v)",
    "monotone": f"{MOVES} >= 0",
    "strongly_monotone": f"{MOVES} >= C*norm2(u - v)",
    "lipschitz": f"{CHANGE} <= C^2*norm2(u - v)",
    "cocoercive": f"{CHANGE} <= C*{MOVES}",
    "bounded_gradients": "norm2(G(u, ?)) <= C^2",
    "PL": "norm2(G(u)) >= 2*C*(V(u) - V(XS))",
    "star_convex": "V(XS) >= V(u) + dot(G(u), XS - u)",
    "quasi_strongly_convex": "V(XS) >= V(u) + dot(G(u), XS - u) + C/2*norm2(XS - u)",
    "quadratic_growth": "V(u) - V(XS) >= C/2*norm2(u - XS)",
    "restricted_secant": "dot(G(u), u - XS) >= C*norm2(u - XS)",
    "quasi_strongly_monotone": "dot(G(u), u - XS) >= C*norm2(u - XS)",
    "bounded_variance": "E(norm2(G(u, i) - G(u))) <= C",
    "strong_growth": "E(norm2(G(u, i))) <= C*norm2(G(u))",
    "expected_smoothness": "E(norm2(G(u, i) - G(XS, i))) <= 2*C*(V(u) - V(XS))",
    "mean_square_smooth": "E(norm2(G(u, i) - G(v, i))) <= C^2*norm2(u - v)",
    "mean_square_lipschitz": "E(norm2(G(u, i) - G(v, i))) <= C^2*norm2(u - v)",
    "unbiased_compressor": "G(u) = u and E(norm2(G(u, i) - u)) <= C*norm2(u)",
    "contractive_compressor": "E(norm2(G(u, i) - u)) <= (1 - C)*norm2(u)",
}
MINIMUM = re.compile(r"(\w+) minimizes (each sample of )?(.+?)(?: over (\w+))?")
MEMBERS = re.compile(r"([\w, ]+) in (\w+)")


def classes(claim):
    """Each subject, whether its samples are meant, the name of a class, and its constant."""
    for line in claim.get("assume", []):
        if found := re.fullmatch(r"(each sample of )?(\w+) (?:is|has) (.+)", line):
            for name, constant in re.findall(r"(\w+)(\((?:[^()]|\([^()]*\))*\))?", found[3]):
                yield found[2], bool(found[1]), name, constant


def objective(minimum, point, mark=""):
    draw = ", i" if minimum[2] else ""
    return re.sub(r"(\w+)(?= \+|$)", rf"\1{mark}({point}{draw})", minimum[3])


def statements(claim):
    """Each assumption as a comparison, with its variables."""
    for subject, each, name, constant in classes(claim):
        slope = subject + "'" * (subject in claim.get("functions", []))
        words = {"V": subject, "G": slope, "C": constant, "XS": "xs"}
        text = re.sub(r"\b(V|G|C|XS)\b", lambda word, words=words: words[word[0]], DEFINITIONS[name])
        yield ["u", "v"], text.replace(", ?", ", i" * each)
    for line in claim.get("assume", []):
        if found := MINIMUM.fullmatch(line):
            xs, slope = found[1], objective(found, found[1], "'")
            inside = f"project({found[4]}, u)" if found[4] else "u"
            yield [], f"project({found[4]}, {xs} - ({slope})) = {xs}" if found[4] else f"{slope} = 0"
            yield ["u"], f"{objective(found, xs)} <= {objective(found, inside)}"
        elif found := re.fullmatch(r"for all (.+?):(.+)", line):
            yield found[1].replace(",", " ").split(), found[2]
        elif found := MEMBERS.fullmatch(line):
            yield from (([], f"project({found[2]}, {x}) = {x}") for x in found[1].split(","))
        elif not re.search(r"\b(is|has)\b", line):
            yield [], line


def admits(reader):
    claim = reader.claim
    try:
        return all(reader.value(tree(claim[key])) for key in ("given", "when") if key in claim)
    except ZeroDivisionError, ValueError:
        return False


def exceeds(a, b, tolerance):
    return a - b > tolerance * (1 + abs(a) + abs(b))


def broken(reader, points, tries, random, tolerance=0):
    """The first assumption that fails with its variables among these points, if any does."""
    for variables, text in statements(reader.claim):
        for _ in range(tries if variables else 1):
            at = {name: points[random.integers(len(points))] for name in variables}
            try:
                if any(exceeds(a, b, tolerance) for a, b in reader.sides(text, at)):
                    return text
            except LookupError:
                if not variables:
                    raise
    return None


def probes(world, random, count):
    """At the named vectors, near them and far from them."""
    named = random.choice(
        [*world.vectors.values(), *(row for t in world.tables.values() for row in t)], count
    )
    return list(
        named + random.standard_normal(named.shape) * random.choice([0, 0.01, 1, 1, 10, 100], (count, 1))
    )


def curvatures(reader, subject, each):
    """The least and the greatest that the classes allow."""
    low, high = -np.inf, np.inf
    for name, of_samples, entry, text in classes(reader.claim):
        if name == subject and (of_samples or not each):
            c = reader.value(tree(text)) if text else 0
            if entry in ("convex", "strongly_convex", "monotone", "strongly_monotone"):
                low = max(low, c)
            elif entry in ("smooth", "lipschitz", "weakly_convex", "cocoercive"):
                low = max(low, 0 if entry == "cocoercive" else -c)
                high = high if entry == "weakly_convex" else min(high, c)
    return low, high
