"""The value of a formula at numbers and arrays. SymPy's `lambdify` needs a fixed dimension."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy

_OPERATIONS: dict[type, Callable[..., Any]] = {
    sympy.Equality: np.subtract,
    sympy.Add: lambda *terms: reduce(np.add, terms),
    sympy.MatAdd: lambda *terms: reduce(np.add, terms),
    sympy.Mul: lambda *factors: reduce(np.multiply, factors),
    sympy.MatMul: lambda *factors: reduce(np.dot, factors),
    sympy.Pow: np.power,
    sympy.MatPow: lambda base, exponent: np.linalg.matrix_power(base, int(exponent)),
    sympy.Inverse: lambda matrix, _exponent: np.linalg.inv(matrix),
    sympy.Transpose: np.transpose,
    sympy.Trace: np.trace,
    sympy.Identity: lambda size: np.eye(int(size)),
    sympy.Min: lambda *terms: reduce(np.minimum, terms),
    sympy.Max: lambda *terms: reduce(np.maximum, terms),
    sympy.Abs: np.abs,
}


def evaluate(expression: sympy.Basic, values: Mapping[str, Any]) -> Any:
    """Evaluate with one value for each symbol's name. An equation gives its left side minus its right."""
    if isinstance(expression, sympy.Symbol | sympy.MatrixSymbol):
        return values[expression.name]
    if isinstance(expression, sympy.Number):
        return np.float64(expression)
    return _OPERATIONS[type(expression)](*(evaluate(part, values) for part in expression.args))
