"""The noise of a block of replications: NumPy's SFC64 bits, and a vectorised Box–Muller transform."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from stepcert_numerics.compiling import kernel
from stepcert_numerics.models.base import Array
from stepcert_theory.errors import checked_count

Seed = int | tuple[int, ...]
Normals = NDArray[np.float32]

_f = np.float32
_GOLDEN = 0x9E3779B9  # 2³² over the golden ratio: its multiples spread evenly
_ROOT_HALF = int(_f(math.sqrt(0.5)).view(np.int32))


def _fitted(function: Callable[[Array], Array], reach: float, degree: int) -> tuple[np.float32, ...]:
    """An even function up to `reach`, as a polynomial in x², lowest power first. Errors are below 1e-7."""
    fit = Chebyshev.interpolate(lambda square: function(np.sqrt(square)), degree, domain=[0, reach**2])
    return tuple(fit.convert(kind=Polynomial).coef.astype(_f))


_LOG = _fitted(lambda s: -4 * np.arctanh(s) / s, 3 - 2 * math.sqrt(2), 3)
_SINE = _fitted(lambda x: np.sin(x) / x, math.pi / 2, 4)
_COSINE = _fitted(np.cos, math.pi / 2, 4)


@kernel(fastmath={"contract"})
def box_muller(words: NDArray[np.int32], offset: int, normals: Normals) -> None:
    """Two normals from each word, since drawing the bits is the largest cost of a simulation.

    A word picks one of 2²⁰ rings and one of 2¹² sectors, independently of all others. The place within
    that cell comes from a sequence that starts at the random `offset`, so each normal has the full
    resolution of float32, and tails out to 8.49.

    A pair goes to the same place in the two halves of `normals`, which keeps all stores contiguous.
    Two short passes keep the processor busier than one long formula.
    """
    first, second = normals[: len(words)], normals[len(words) :]
    for i in range(len(words)):
        within = _f(np.int32((offset + i * _GOLDEN) >> 1 & 0x7FFFFFFF)) * _f(2.0**-51) + _f(2.0**-52)
        uniform = _f(_f(np.int32(words[i] & 0xFFFFF)) * _f(2.0**-20) + within)
        # uniform = 2^power · mantissa, with the mantissa between √½ and √2.
        shifted = np.int32(uniform.view(np.int32) - _ROOT_HALF)
        power = _f(np.int32(shifted >> 23))
        mantissa = np.int32((shifted & 0x7FFFFF) + _ROOT_HALF).view(np.float32)
        s = (mantissa - _f(1)) / (mantissa + _f(1))
        s2, a = s * s, _LOG
        second[i] = power * _f(-2 * math.log(2)) + s * (((a[3] * s2 + a[2]) * s2 + a[1]) * s2 + a[0])
    for i in range(len(words)):
        angle = np.int32(words[i] & -0x200000 | (offset + i * _GOLDEN) & 0x1FFFFF)
        x = _f(angle) * _f(math.pi * 2.0**-32)  # within ±π/2
        x2, b, c = x * x, _SINE, _COSINE
        radius = np.sqrt(second[i])
        signed = radius if np.int32(words[i] << 11) < 0 else -radius
        first[i] = radius * (x * ((((b[4] * x2 + b[3]) * x2 + b[2]) * x2 + b[1]) * x2 + b[0]))
        second[i] = signed * ((((c[4] * x2 + c[3]) * x2 + c[2]) * x2 + c[1]) * x2 + c[0])


def checked_seed(seed: Seed) -> tuple[int, ...]:
    return tuple(checked_count("the seed", part, 0) for part in (seed if isinstance(seed, tuple) else [seed]))


class NoiseStream:
    """Depends on the seed and the number of the block alone, never on who runs it."""

    def __init__(self, seed: Seed, block: int) -> None:
        self._entropy, *self._key = (*checked_seed(seed), block)

    def _bits(self, purpose: int) -> np.random.SFC64:
        return np.random.SFC64(np.random.SeedSequence(self._entropy, spawn_key=(*self._key, purpose)))

    @cached_property
    def _normal_bits(self) -> np.random.SFC64:
        return self._bits(0)

    @cached_property
    def generator(self) -> np.random.Generator:
        return np.random.Generator(self._bits(1))

    def fill(self, normals: Normals, uniforms: Array) -> None:
        """Overwrite two contiguous arrays; the size of the first is a multiple of 4."""
        if pairs := normals.size // 2:
            words = self._normal_bits.random_raw(pairs // 2 + 1).view(np.int32)
            box_muller(words[:pairs], words[-1], normals.ravel())
        if uniforms.size:
            self.generator.random(out=uniforms)
