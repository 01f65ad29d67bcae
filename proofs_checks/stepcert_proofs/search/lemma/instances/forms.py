"""Finding a vector at which several quadratic forms are negative, for many sets of forms at once."""

from dataclasses import dataclass

import numpy as np

from stepcert_proofs.search.lemma.instances.arrays import Array

NOISE = 1e-11  # relative to the terms of a sum, less than this is taken for 0
_STRIDES = 2.0 ** np.arange(-4, 9)


def largest(forms: Array) -> Array:
    return np.asarray(np.abs(forms).max((-2, -1), keepdims=True, initial=1e-300))


def difference(a: Array, b: Array) -> Array:
    found = a - b
    return np.asarray(found * (np.abs(found) > NOISE * (np.abs(a) + np.abs(b))))


@dataclass
class Forms:
    """For each row, a z is wanted with zᵀ·zero·z = 0 and each zᵀ·negative·z ≤ 0, the first strictly."""

    negative: Array  # (row, form, column, column)
    zero: Array  # (row, column, column), semidefinite

    def __getitem__(self, rows: Array | slice) -> Forms:
        return Forms(self.negative[rows], self.zero[rows])


@dataclass
class Reduced:
    """The same with the equations solved: z = basis·w."""

    negative: Array
    basis: Array
    zero: Array  # with the equations that inequalities amount to


def reduced(forms: Forms) -> Reduced:
    """A form that is nowhere negative is one more equation, and one that is nowhere positive is dropped."""
    sizes = np.abs(forms.negative / largest(forms.negative)).sum((1, 2)) + np.abs(forms.zero).sum(1) * 1e-6
    units = np.where(sizes > 0, sizes, 1.0)[:, :, None] ** -0.5
    scale = units * units.mT
    negative, zero = forms.negative * scale[:, None], forms.zero * scale
    negative, zero = negative / largest(negative), zero / largest(zero)
    for _ in range(3):
        values, vectors = np.linalg.eigh(zero)
        basis = vectors * (values < 1e-13)[:, None]
        inner = basis.mT[:, None] @ negative @ basis[:, None]
        spectra = np.linalg.eigvalsh(inner[:, 1:])
        idle = spectra[..., -1] < NOISE
        forced = (spectra[..., 0] > -NOISE) & ~idle
        if not forced.any():
            break
        more = (inner[:, 1:] / largest(inner[:, 1:]) * forced[..., None, None]).sum(1)
        zero = zero + basis @ more @ basis.mT
    inner[:, 1:][idle | forced] = -NOISE * np.eye(zero.shape[-1])
    inner[:, 1:] /= largest(inner[:, 1:])
    needed = [True, *~(idle | forced).all(0)]
    return Reduced(inner[:, needed], units * basis, zero / scale)


@dataclass
class Solution:
    score: Array  # the lower, the nearer a row is to having such a vector
    found: Array
    root: Array  # where found, each form has a negative mean at w = root·(a standard normal vector)


def _least_but_zero(spectra: Array) -> Array:
    return np.asarray(np.where(np.abs(spectra) > NOISE, spectra, 1.0).min(-1))


def solved(negative: Array, rounds: int, patient: bool = False) -> Solution:
    """Newton's method for the centre of the multipliers λ ≥ 0 with S = I + Σ λ·form ⪰ 0.

    There is one just if the forms have negative means under some law, and the normal law of S⁻¹ is such a
    law. Unless it is patient, it ends soon after the first row is found.
    """
    count, size = negative.shape[1], negative.shape[-1]
    spectra, vectors = np.linalg.eigh(negative[:, 0])
    result = Solution(_least_but_zero(spectra), spectra[:, 0] < -10 * NOISE, vectors * (np.arange(size) == 0))
    if count == 1:
        return result
    live, result.found = np.flatnonzero(result.found), np.zeros_like(result.found)
    weights = np.full((len(live), count), 0.5 / count / size)
    while live.size and rounds > 0:
        forms, total = negative[live], weights.sum(1)
        spectra, vectors = np.linalg.eigh((forms * weights[..., None, None]).sum(1))
        root = vectors / np.sqrt(np.maximum(1 + spectra, 1e-14))[:, None]
        white = root.mT[:, None] @ forms @ root[:, None] * weights[..., None, None]
        means = np.trace(white, axis1=2, axis2=3)
        done = (means < -0.2).all(1)
        result.score[live] = _least_but_zero(spectra / total[:, None])
        result.found[live], result.root[live] = done, root
        flat = white.reshape(len(live), count, -1)
        step = np.linalg.solve(flat @ flat.mT + np.eye(count), (means + 1)[..., None])[..., 0]
        moves = np.concatenate([np.linalg.eigvalsh((white * step[..., None, None]).sum(1)), step], axis=1)
        gains = np.log(np.maximum(1 + _STRIDES[:, None, None] * moves, 1e-300)).sum(2)
        stride = np.where(
            gains.max(0) > 0, _STRIDES[gains.argmax(0)], 1 / (1 + np.linalg.norm(moves, axis=1))
        )
        going = ~done & (spectra[:, 0] < -NOISE * total) & (total < 1e7 / NOISE**0.5) & (weights.min(1) > 0)
        live, weights = live[going], (weights * (1 + stride[:, None] * step))[going]
        rounds = min(rounds - 1, 1) if done.any() and not patient else rounds - 1
    return result


def vectors_of(negative: Array, root: Array, random: np.random.Generator) -> Array:
    """For one row: vectors w at which each form is near its mean, by Gauss and Newton from random starts."""
    if len(negative) == 1:
        return root[:, :1].T
    white = root.T @ negative @ root
    means = np.trace(white, axis1=1, axis2=2)
    white /= -means[:, None, None]
    w = random.standard_normal((16, len(root)))
    for _ in range(12):
        slopes = (white @ w.T).transpose(2, 0, 1)
        excess = np.maximum((slopes @ w[..., None]) + 1, 0)
        slopes = slopes * (excess > 0)
        if (excess < 0.5).all(1).sum() > 3:
            break
        w = (
            w
            - (slopes.mT @ np.linalg.solve(slopes @ slopes.mT + 1e-6 * np.eye(len(white)), excess))[..., 0]
            / 2
        )
    worst = np.einsum("sa,fab,sb->sf", w, white, w).max(1)
    return np.asarray(w[np.argsort(worst)[:4]] @ root.T)
