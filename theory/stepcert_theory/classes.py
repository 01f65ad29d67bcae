"""What a lemma may assume by name. The prover, the replay, the prose and Lean all read these entries.

Inequalities are written in the language of lemmas, and hold at all points u and v. In them f or F is the
function or operator, c the constant of the class, i a draw, and xs the minimiser of f or the zero of F.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Inequality(NamedTuple):
    name: str
    text: str
    rank: int = 0  # proofs prefer low ranks: 0 for what a textbook uses, 2 for the tight ones


@dataclass(frozen=True)
class Class:
    name: str
    sentence: str  # follows "f"; {c} stands for the constant, which is never negative
    definition: tuple[Inequality, ...]
    consequences: tuple[Inequality, ...] = ()
    lowest: str | None = None  # the least curvature that it allows
    highest: str | None = None
    averages: bool = True  # whether samples can have it, and then pass it on to their mean

    @property
    def has_constant(self) -> bool:
        return "{c}" in self.sentence


def _named(name: str, sentence: str, *texts: str) -> Class:
    words = name.replace("_", " ")
    return Class(name, sentence, tuple(Inequality(words, text) for text in texts), averages=False)


_TANGENT = "f(v) + dot(f'(v), u - v)"
_GRADIENTS = "dot(f'(u) - f'(v), u - v)"
_MOVES = "dot(F(u) - F(v), u - v)"
_CONVEXITY = Inequality("convexity", f"f(u) >= {_TANGENT}")

_FUNCTIONS = (
    Class(
        "convex",
        "is convex",
        (_CONVEXITY,),
        (Inequality("monotone gradients", f"{_GRADIENTS} >= 0"),),
        lowest="0",
    ),
    Class(
        "strongly_convex",
        "is {c}-strongly convex",
        (Inequality("strong convexity", f"f(u) >= {_TANGENT} + c/2*norm2(u - v)"),),
        (Inequality("strongly monotone gradients", f"{_GRADIENTS} >= c*norm2(u - v)"),),
        lowest="c",
    ),
    Class(
        "weakly_convex",
        "is {c}-weakly convex",
        (Inequality("weak convexity", f"f(u) >= {_TANGENT} - c/2*norm2(u - v)"),),
        lowest="-c",
    ),
    Class(
        "smooth",
        "is {c}-smooth",
        (
            Inequality("smoothness", f"f(u) <= {_TANGENT} + c/2*norm2(u - v)"),
            Inequality("smoothness from below", f"f(u) >= {_TANGENT} - c/2*norm2(u - v)", 1),
        ),
        (Inequality("Lipschitz gradients", "norm2(f'(u) - f'(v)) <= c^2*norm2(u - v)"),),
        lowest="-c",
        highest="c",
    ),
    Class(
        "bounded_gradients",
        "has gradients of norm at most {c}",
        (Inequality("bounded gradients", "norm2(f'(u)) <= c^2"),),
    ),
    _named("PL", "meets the Polyak–Łojasiewicz condition with {c}", "norm2(f'(u)) >= 2*c*(f(u) - f(xs))"),
    _named("star_convex", "is star-convex", "f(xs) >= f(u) + dot(f'(u), xs - u)"),
    _named(
        "quasi_strongly_convex",
        "is {c}-quasi-strongly convex",
        "f(xs) >= f(u) + dot(f'(u), xs - u) + c/2*norm2(xs - u)",
    ),
    _named("quadratic_growth", "grows quadratically with {c}", "f(u) - f(xs) >= c/2*norm2(u - xs)"),
    _named(
        "restricted_secant", "meets the secant inequality with {c}", "dot(f'(u), u - xs) >= c*norm2(u - xs)"
    ),
    _named(
        "bounded_variance", "has sample gradients of variance at most {c}", "E(norm2(f'(u, i) - f'(u))) <= c"
    ),
    _named(
        "strong_growth", "meets the strong growth condition with {c}", "E(norm2(f'(u, i))) <= c*norm2(f'(u))"
    ),
    _named(
        "expected_smoothness",
        "is {c}-smooth in expectation",
        "E(norm2(f'(u, i) - f'(xs, i))) <= 2*c*(f(u) - f(xs))",
    ),
    _named(
        "mean_square_smooth",
        "is {c}-smooth in mean square",
        "E(norm2(f'(u, i) - f'(v, i))) <= c^2*norm2(u - v)",
    ),
)

_OPERATORS = (
    Class("monotone", "is monotone", (Inequality("monotonicity", f"{_MOVES} >= 0"),), lowest="0"),
    Class(
        "strongly_monotone",
        "is {c}-strongly monotone",
        (Inequality("strong monotonicity", f"{_MOVES} >= c*norm2(u - v)"),),
        lowest="c",
    ),
    Class(
        "lipschitz",
        "is {c}-Lipschitz",
        (Inequality("the Lipschitz bound", "norm2(F(u) - F(v)) <= c^2*norm2(u - v)"),),
        lowest="-c",
        highest="c",
    ),
    Class(
        "cocoercive",
        "is cocoercive with {c}",
        (Inequality("cocoercivity", f"norm2(F(u) - F(v)) <= c*{_MOVES}"),),
        lowest="0",
        highest="c",
    ),
    _named(
        "quasi_strongly_monotone", "is {c}-quasi-strongly monotone", "dot(F(u), u - xs) >= c*norm2(u - xs)"
    ),
    _named("bounded_variance", "has samples of variance at most {c}", "E(norm2(F(u, i) - F(u))) <= c"),
    _named(
        "mean_square_lipschitz",
        "is {c}-Lipschitz in mean square",
        "E(norm2(F(u, i) - F(v, i))) <= c^2*norm2(u - v)",
    ),
    _named(
        "unbiased_compressor",
        "is an unbiased compressor with variance factor {c}",
        "F(u) = u",
        "E(norm2(F(u, i) - u)) <= c*norm2(u)",
    ),
    _named(
        "contractive_compressor",
        "is a compressor that keeps the share {c}",
        "E(norm2(F(u, i) - u)) <= (1 - c)*norm2(u)",
    ),
)

CLASSES: dict[Literal["function", "operator"], dict[str, Class]] = {
    "function": {entry.name.lower(): entry for entry in _FUNCTIONS},
    "operator": {entry.name.lower(): entry for entry in _OPERATORS},
}

# For a function that is convex and c-smooth (Nesterov, Introductory Lectures, Theorem 2.1.5).
CONVEX_AND_SMOOTH = (
    Inequality("cocoercivity", f"norm2(f'(u) - f'(v)) <= c*{_GRADIENTS}"),
    Inequality("smooth convexity", f"norm2(f'(u) - f'(v)) <= 2*c*(f(u) - ({_TANGENT}))"),
)
# For a function whose curvatures lie between b and c (Taylor, Hendrickx and Glineur 2017).
BETWEEN_CURVATURES = (
    Inequality("two-sided curvature", "dot(f'(u) - f'(v) - b*(u - v), c*(u - v) - (f'(u) - f'(v))) >= 0", 1),
    Inequality(
        "interpolation",
        f"norm2(f'(u) - f'(v) - b*(u - v)) <= 2*(c - b)*(f(u) - ({_TANGENT}) - b/2*norm2(u - v))",
        2,
    ),
)
# For a c-smooth function with the minimiser xs: a step of 1/c from u cannot go below f(xs).
SMOOTH_WITH_MINIMUM = Inequality("smoothness at the minimum", "norm2(f'(u)) <= 2*c*(f(u) - f(xs))", 1)

# Here p is the result of the step from v, with the step size t. The curvature of f is at least b.
PROX = Inequality("the prox inequality", "t*(f(u) - f(p)) >= dot(v - p, u - p) + t*b/2*norm2(u - p)")
SMOOTH_PROX = Inequality("the prox equation", "p + t*f'(p) = v")
RESOLVENT = Inequality("the resolvent equation", "p + t*F(p) = v")
PROJECTION = Inequality("the projection inequality", "dot(v - p, u - p) <= 0")  # for u in the set
