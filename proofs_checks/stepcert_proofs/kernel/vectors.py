"""Reading an update as linear in its vectors, and a distance as quadratic in them."""

from collections.abc import Callable, Collection, Mapping

from stepcert_proofs.kernel.linear import Linear, combination
from stepcert_proofs.kernel.polynomials import simplified
from stepcert_proofs.language.expressions import ZERO, Expr, parts
from stepcert_proofs.notation.printing import text
from stepcert_theory.errors import InputError


def _linear(
    expr: Expr, leaf: Callable[[Expr], Linear | None], is_scalar: Callable[[Expr], bool], rule: str
) -> Linear:
    def read(part: Expr) -> Linear:
        if (found := leaf(part)) is not None:
            return found
        scalars = [is_scalar(arg) for arg in part.args]
        match part.op, scalars:
            case "+", _:
                return combination(map(read, part.args))
            case "neg", _:
                return -read(part.args[0])
            case "*", [True, False]:
                return part.args[0] * read(part.args[1])
            case "*", [False, True]:
                return part.args[1] * read(part.args[0])
            case "/", [False, True]:
                return read(part.args[0]) / part.args[1]
        if part == ZERO:
            return Linear()
        raise InputError(f"{text(part)} is not supported: {rule}")

    return read(expr)


def is_scalar(expr: Expr, states: Collection[str]) -> bool:
    return not any(part.name in states or part.op in ("grad", "norm2", "dot") for part in parts(expr))


def as_vector(expr: Expr, vectors: Mapping[str, Linear], gradient: Linear | None = None) -> Linear:
    """`expr` with each state replaced by its vector, and each grad(...) by `gradient`."""
    return _linear(
        expr,
        lambda part: gradient if part.op == "grad" else vectors.get(part.name),
        lambda part: is_scalar(part, vectors),
        f"each term must be a scalar times {' or '.join(vectors)} or grad(...); "
        "a projection or clipping is not linear",
    )


def as_quadratic(
    expr: Expr, vectors: Mapping[str, Linear], dot: Callable[[Linear, Linear], Linear]
) -> Linear:
    def product(part: Expr) -> Linear | None:
        if part.op not in ("norm2", "dot"):
            return None
        return dot(as_vector(part.args[0], vectors), as_vector(part.args[-1], vectors))

    rule = "each term of a distance must be a scalar times norm2(...) or dot(..., ...)"
    return _linear(expr, product, lambda part: is_scalar(part, vectors), rule)


def gradient_point(update: Mapping[str, Expr]) -> Linear:
    """The one argument of all grad calls, in the old states."""
    states = {name: Linear.of(name) for name in update}
    arguments = [part.args[0] for part in parts(*update.values()) if part.op == "grad"]
    nested = any(part.op == "grad" for part in parts(*arguments))
    points = [] if nested else [as_vector(argument, states) for argument in arguments]
    if nested or any(simplified(p[name] - points[0][name]) != ZERO for p in points[1:] for name in states):
        raise InputError(
            f"two gradient points are not supported ({text(arguments[0])} and {text(arguments[-1])}); "
            "all grad calls of a step must take the same argument"
        )
    return points[0] if points else Linear()
