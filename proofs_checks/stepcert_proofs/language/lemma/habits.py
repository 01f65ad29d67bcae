"""Notation from papers that a lemma does not have, and what to write in its place. None of it is accepted."""

import re
from collections.abc import Iterator

from stepcert_proofs.language.lemma.scope import Role, Scope

_MENDS = {
    r"\w\s*(\^\s*\{?[*∗]|[⋆★]|[*∗](?=\s*($|[),‖|⟩=<>≤≥]|[-+] |minimi|is\b|in\b)))": (
        "name the optimum xs or x_star under vectors, and write f(xs) for its value"
    ),
    r"\w(_?\{[^}]*\}|\^\+|⁺|₊)": "use plain names: x before the step, and x1 after it",
    r"<[^<>=]*,[^<>=]*>": "write dot(u, v) for an inner product",
    r"(?<!\|)\|[^|]+\|\s*(\^\s*2|²)": "write norm2(v) for a squared norm",
    r"argmin.*": "write prox(h, eta, v) or project(K, v) in a step, and xs minimizes f in assume",
    r"^\s*0\s*(in\b|∈).*": "write an equation, as in F(xs) + A(xs) = 0 or f'(xs) + h'(xs) = 0",
    r"∂\w*": "write f'(x), which is a subgradient where f has no gradient",
    r"\b[E𝔼]_\w+": "write E(v) for the mean over all draws, and E(v, i) for that over i alone",
    r"\w+\s*(''|″)": "second derivatives are not supported; bound them by smooth(L) and strongly_convex(m)",
}


def _mends(scope: Scope) -> Iterator[tuple[str, str]]:
    yield from _MENDS.items()
    draw = next(iter(scope.named(Role.DRAW)), "i")
    for f in (*scope.named(Role.FUNCTION), *scope.named(Role.OPERATOR)):
        sample = rf"((each|every|all)\s+)?\b{f}(_[ijk]\b|ᵢ|\s*\(\s*[.·]\s*[,;]\s*\w+\s*\))"
        yield sample + r"\s+(is|are|has)\b", f"write each sample of {f} is ..."
        yield sample, f"write {f}(x, {draw}) for a sample"
        yield rf"\b{f}_?(star|s|inf|min)\b", f'write {f}(xs), and assume "xs minimizes {f}"'


def mend_at(text: str, place: int, scope: Scope) -> str | None:
    """The mend for a habit that covers or touches the place of an error."""
    for pattern, mend in _mends(scope):
        for match in re.finditer(pattern, text):
            if match.start() <= place <= match.end() + 1 and match[0] not in scope.roles:
                return mend
    return None
