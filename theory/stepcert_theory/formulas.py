"""The paper's formulas by name: each as a SymPy expression, as LaTeX and as a numeric function."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import sympy

from stepcert_theory import catalogue, symbols, typesetting
from stepcert_theory.errors import InputError
from stepcert_theory.names import look_up

_WHOLE = ("d", "k", "t")


@dataclass(frozen=True)
class Formula:
    """A named expression. Call it with a keyword for each of its `arguments` to get numbers."""

    name: str
    description: str
    expression: Any

    @property
    def latex(self) -> str:
        return typesetting.latex(self.expression)

    @property
    def text(self) -> str:
        return typesetting.text(self.expression)

    @property
    def arguments(self) -> tuple[str, ...]:
        """The names of its symbols. The dimension d is left out where a matrix gives it."""
        names = {symbol.name for symbol in self.expression.free_symbols}
        if self._matrices:
            names.discard("d")
        elif self.expression.has(symbols.d):
            names.add("d")
        return tuple(sorted(names))

    @property
    def _matrices(self) -> list[Any]:
        return sorted(self.expression.atoms(sympy.MatrixSymbol), key=str)

    def __call__(self, **values: Any) -> Any:
        """Evaluate in floating point. An equation gives its left side minus its right.

        Scalar formulas broadcast over arrays. Values for symbols that the formula lacks are
        ignored, so one set of parameters serves all the formulas of a lemma.
        """
        import numpy as np

        from stepcert_theory.evaluating import evaluate

        if missing := [name for name in self.arguments if name not in values]:
            raise InputError(f"{self.name} needs {', '.join(self.arguments)}; give {', '.join(missing)} too")
        arrays = {name: self._array(name, values[name]) for name in self.arguments}
        if self._matrices:
            arrays["d"] = self._dimension(arrays)
        try:
            with np.errstate(divide="raise", invalid="raise"):
                result = evaluate(self.expression, arrays)
                for low, high in catalogue.ORDERED.get(self.name, ()):
                    if np.any(arrays[low] > arrays[high]):
                        raise ValueError(f"it holds only for {low} ≤ {high}")
        except (FloatingPointError, ValueError, TypeError) as error:
            raise InputError(f"{self.name} is not defined at these values: {error}") from None
        return result if np.ndim(result) else float(result)

    def _array(self, name: str, value: Any) -> Any:
        import numpy as np

        try:
            array = np.asarray(value, dtype=float)
        except TypeError, ValueError:
            raise InputError(f"{name} is {value!r}; give a number or an array of numbers") from None
        if not np.isfinite(array).all():
            raise InputError(f"{name} is not finite; give finite numbers")
        if name in _WHOLE and ((array < 0) | (array % 1 != 0)).any():
            raise InputError(f"{name} is {value!r}; give a whole number from 0 up")
        is_scalar = name not in {matrix.name for matrix in self._matrices}
        if is_scalar and array.ndim and self.expression.has(sympy.MatrixExpr):
            raise InputError(f"{self.name} is a matrix formula; give one number for {name}")
        return array

    def _dimension(self, arrays: dict[str, Any]) -> int:
        size = max(arrays[self._matrices[0].name].shape, default=1)
        for matrix in self._matrices:
            shape = arrays[matrix.name].shape
            wanted = [(size,), (size, 1)] if matrix.cols == 1 else [(size, size)]
            if shape not in wanted:
                raise InputError(f"{matrix.name} has the shape {shape}; give it the shape {wanted[0]}")
            arrays[matrix.name] = arrays[matrix.name].reshape(wanted[0])
        return int(size)

    def _repr_latex_(self) -> str:
        return f"${self.latex}$"


_FORMULAS = {name: Formula(name, *written) for name, written in catalogue.ALL.items()}


def formulas() -> dict[str, Formula]:
    """All formulas, by name."""
    return dict(_FORMULAS)


def formula(name: str) -> Formula:
    """The formula of this name, such as `equation-18` or `B.2/max-step`."""
    return _FORMULAS[look_up(name, _FORMULAS, "formula")]


@contextmanager
def replaced(name: str, expression: Any) -> Iterator[None]:
    """Let every check see another expression under this name, to test that a wrong one is caught."""
    original = formula(name)
    _FORMULAS[original.name] = replace(original, expression=expression)
    try:
        yield
    finally:
        _FORMULAS[original.name] = original
