"""The noise of a block of replications: NumPy's SFC64 bits, and a vectorised Box–Muller transform."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from numerics.compiling import kernel
from numerics.models.base import Array, checked_count

Seed = int | tuple[int, ...]
Normals = NDArray[np.float32]

_f = np.float32
# Taylor coefficients, highest power first: atanh(s)/s in s², and sin(x)/x and cos(x) in x².
_ATANH = tuple(_f(1 / (2 * k + 1)) for k in range(4, -1, -1))
_SINE = tuple(_f((-1) ** k / math.factorial(2 * k + 1)) for k in range(5, -1, -1))
_COSINE = tuple(_f((-1) ** k / math.factorial(2 * k)) for k in range(6, -1, -1))
_ROOT_HALF = int(_f(math.sqrt(0.5)).view(np.int32))


@kernel(fastmath={"contract"})
def box_muller(words: NDArray[np.int32], normals: Normals) -> None:
    """Two normals from each 64 bits: 40 for the radius, which reaches 7.5, and 24 for the angle.

    Word i of the first half pairs with word i of the second, which keeps all loads contiguous.
    """
    half = len(words) // 2
    high, low, first, second = words[:half], words[half:], normals[:half], normals[half:]
    for i in range(half):
        fraction = _f(np.int32(low[i] & 511)) * _f(2.0**-40) + _f(2.0**-41)
        uniform = _f(_f(np.int32(high[i] & 0x7FFFFFFF)) * _f(2.0**-31) + fraction)
        # uniform = 2^power · mantissa, with the mantissa between √½ and √2.
        shifted = np.int32(uniform.view(np.int32) - _ROOT_HALF)
        power = _f(np.int32(shifted >> 23))
        mantissa = np.int32((shifted & 0x7FFFFF) + _ROOT_HALF).view(np.float32)
        s = (mantissa - _f(1)) / (mantissa + _f(1))
        angle = (_f(np.int32(low[i] >> 9)) + _f(0.5)) * _f(math.pi * 2.0**-23)  # within ±π/2
        s2, x2 = s * s, angle * angle
        a, b, c = _ATANH, _SINE, _COSINE
        series = (((a[0] * s2 + a[1]) * s2 + a[2]) * s2 + a[3]) * s2 + a[4]
        sine = ((((b[0] * x2 + b[1]) * x2 + b[2]) * x2 + b[3]) * x2 + b[4]) * x2 + b[5]
        cosine = (((((c[0] * x2 + c[1]) * x2 + c[2]) * x2 + c[3]) * x2 + c[4]) * x2 + c[5]) * x2 + c[6]
        radius = np.sqrt(power * _f(-2 * math.log(2)) - _f(4) * s * series)
        first[i] = radius * sine * angle
        second[i] = radius * cosine if high[i] < 0 else -radius * cosine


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
        """Overwrite two contiguous arrays; the first has an even size."""
        if normals.size:
            box_muller(self._normal_bits.random_raw(normals.size // 2).view(np.int32), normals.ravel())
        if uniforms.size:
            self.generator.random(out=uniforms)
