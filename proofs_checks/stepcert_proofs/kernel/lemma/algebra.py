"""Exact vectors and matrices of a few rows."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations

from stepcert_proofs.language.exact import Number, sign, tidy

type Vector = tuple[Number, ...]
type Matrix = tuple[Vector, ...]


def summed(terms: Iterable[Number]) -> Number:
    rest = iter(terms)
    return sum(rest, next(rest, Fraction(0)))


def dot(u: Sequence[Number], v: Sequence[Number]) -> Number:
    return summed(a * b for a, b in zip(u, v, strict=True) if a and b)


def plus(*vectors: Vector) -> Vector:
    return tuple(map(summed, zip(*vectors, strict=True)))


def minus(u: Vector, v: Vector) -> Vector:
    return tuple(a - b for a, b in zip(u, v, strict=True))


def scaled(factor: Number, u: Vector) -> Vector:
    return tuple(factor * a for a in u)


def weighted(weights: Sequence[Number], vectors: Iterable[Vector]) -> Vector:
    return tuple(dot(weights, column) for column in zip(*vectors, strict=True))


def same(u: Vector, v: Vector) -> bool:
    return all(a == b or sign(a - b) == 0 for a, b in zip(u, v, strict=True))


def applied(matrix: Matrix, u: Vector) -> Vector:
    return tuple(dot(row, u) for row in matrix)


def transposed(matrix: Matrix) -> Matrix:
    return tuple(zip(*matrix, strict=True))


def congruent(form: Matrix, vectors: Sequence[Vector]) -> Matrix:
    """The bilinear form at all pairs of the vectors."""
    images = [applied(form, v) for v in vectors]
    return tuple(tuple(dot(u, image) for image in images) for u in vectors)


def shifted(matrix: Matrix, shift: Number) -> Matrix:
    """matrix + shift·I."""
    return tuple(tuple(a + shift if i == j else a for j, a in enumerate(row)) for i, row in enumerate(matrix))


def _eliminated(row: Vector, pivot: Vector, column: int) -> Vector:
    return tuple(map(tidy, minus(row, scaled(row[column] / pivot[column], pivot)))) if row[column] else row


def solved(matrix: Matrix, right: Vector) -> Vector | None:
    """None if the matrix is singular."""
    rows = [(*row, b) for row, b in zip(matrix, right, strict=True)]
    for n in range(len(rows)):
        at = next((i for i in range(n, len(rows)) if sign(rows[i][n])), None)
        if at is None:
            return None
        rows[n], rows[at] = rows[at], rows[n]
        rows = [row if i == n else _eliminated(row, rows[n], n) for i, row in enumerate(rows)]
    return tuple(tidy(row[-1] / row[n]) for n, row in enumerate(rows))


def is_semidefinite(matrix: Matrix) -> bool:
    """Whether uᵀ·matrix·u ≥ 0 for all u. The matrix need not be symmetric."""
    rows = list(map(plus, matrix, transposed(matrix), strict=True))
    while rows:
        pivot, *rows = rows
        corner = sign(pivot[0])
        if corner < 0 or (corner == 0 and any(map(sign, pivot))):
            return False
        rows = [(_eliminated(row, pivot, 0) if corner else row)[1:] for row in rows]
    return True


def is_copositive(matrix: Matrix) -> bool:
    """Whether uᵀ·matrix·u ≥ 0 for all u ≥ 0, for a symmetric matrix.

    A least principal part that is not copositive has an inverse with no positive entry (Hadeler 1983).
    """
    indices = range(len(matrix))
    for kept in (kept for size in indices for kept in combinations(indices, size + 1)):
        u = solved(tuple(tuple(matrix[i][j] for j in kept) for i in kept), (Fraction(-1),) * len(kept))
        if u and all(sign(a) >= 0 for a in u):
            return False
    return True
