"""Reading an update as linear in its vectors, and a distance as quadratic in them."""

from collections.abc import Callable, Mapping

from stepcert_proofs.kernel.linear import Linear, combination
from stepcert_proofs.kernel.polynomials import vanishes
from stepcert_proofs.language.expressions import ZERO, Expr, ExpressionError, is_scalar, parts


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
        raise ExpressionError("{} is not supported: " + rule, part)

    return read(expr)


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
    if nested or any(not vanishes(p[name] - points[0][name]) for p in points[1:] for name in states):
        raise ExpressionError(
            "two gradient points are not supported ({} and {}); "
            "all grad calls of a step must take the same argument",
            arguments[0],
            arguments[-1],
        )
    return points[0] if points else Linear()
