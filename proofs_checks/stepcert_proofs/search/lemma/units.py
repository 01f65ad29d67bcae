"""The scalings that leave a lemma alone, such as that of the loss. They fix the units of each multiplier."""

from collections.abc import Iterator

import numpy as np

from stepcert_proofs.kernel.polynomials import Poly
from stepcert_proofs.search.lemma.region import Floats
from stepcert_proofs.search.lemma.system import Affine, System


class Units:
    """The exponent with which each variable and each unknown grows, under each scaling."""

    def __init__(self, system: System) -> None:
        self._variables = system.region.ratios.ring.nvars()
        self._columns: dict[object, int] = {}
        rows = list(self._equations(system))
        matrix = np.zeros((len(rows) + 1, self._variables + len(self._columns)))
        for row, (exponents, others) in zip(matrix, rows, strict=False):
            row[: self._variables] = exponents
            for column, weight in others:
                row[column] += weight
        sizes, directions = np.linalg.eigh(matrix.T @ matrix)
        self._scalings = directions[:, sizes < 1e-9]
        self.of_variables = self._scalings[: self._variables]

    def _column(self, name: object) -> int:
        return self._columns.setdefault(name, self._variables + len(self._columns))

    def _equations(self, system: System) -> Iterator[tuple[Floats, list[tuple[int, int]]]]:
        region, polys = system.region, dict[str, Poly]()
        places: list[tuple[Affine, tuple[object, ...]]] = [
            (form, (("equation", n),)) for n, form in enumerate(system.equations)
        ]
        places += [
            (form, ((n, i), (n, j)))
            for n, block in enumerate(system.blocks)
            for (i, j), form in block.items()
        ]
        for form, rows in places:
            for k, weight in form.items():
                polys |= {str(poly): poly for poly in (weight.top, weight.bottom) if len(poly) > 1}
                unknown = [(self._column(k), 1)] if k else []
                yield (
                    _lead(weight.top) - _lead(weight.bottom),
                    [*unknown, *((self._column(row), -1) for row in rows)],
                )
        plain = region.sampler.ratios
        for variable, meaning in zip(plain.ring.gens(), plain.meanings.values(), strict=True):
            for top, bottom in map(plain.ratio, meaning.args):
                polys[f"{variable}, {top}"] = variable ** (1 + (meaning.op == "sqrt")) * bottom + 7 * top
        for poly in (*polys.values(), *region.sampler.boundaries):
            first, *others = np.array(poly.monoms(), dtype=float)
            yield from ((other - first, []) for other in others)

    def of_unknown(self, unknown: int | tuple[int, int]) -> Floats:
        """Of an unknown, or of a row of a block."""
        known = unknown in self._columns
        return self._scalings[self._columns[unknown]] if known else np.zeros(self._scalings.shape[1])

    def of_poly(self, poly: Poly) -> Floats:
        return _lead(poly) @ self.of_variables

    def is_homogeneous(self, poly: Poly) -> bool:
        weights = np.array(poly.monoms(), dtype=float) @ self.of_variables
        return bool(np.abs(weights - weights[0]).max(initial=0) < 1e-6)


def _lead(poly: Poly) -> Floats:
    return np.array(poly.monomial(0), dtype=float)
