"""A compiled parser for rows of plain numbers. It gives each the nearest double, or gives the rows up."""

from fractions import Fraction
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from stepcert_numerics.compiling import inlined, kernel

_WORD = 8
_MOST_DIGITS = 19  # that fit 64 bits
_EXACT_DIGITS = 15  # that fit a double
_LARGEST_POWER = 250  # of ten, so that no part of a product under- or overflows
_SPLITTER = 2.0**27 + 1
_TENS = 10 ** np.arange(_WORD + 1, dtype=np.uint64)
_EACH_BYTE = 0x0101010101010101
_ZEROS, _PAST_NINE, _HIGH_BITS = (np.uint64(byte * _EACH_BYTE) for byte in (0x30, 0x76, 0x80))
_PLUS, _MINUS, _ZERO, _E, _SPACE, _CR, _LF = b"+-0e \r\n"
U = np.uint64


def _power_of_ten(exponent: int) -> tuple[float, float]:
    """To twice a double's precision."""
    exact = Fraction(10) ** exponent
    return float(exact), float(exact - Fraction(float(exact)))


_POWERS = np.array([_power_of_ten(k) for k in range(-_LARGEST_POWER, _LARGEST_POWER + 1)])


def parse(chunk: bytes, width: int, read: list[int], separator: str, mark: str) -> NDArray[np.float64] | None:
    """The columns `read` of whole lines with `width` cells and no quotation marks. An empty cell is NaN."""
    padded = chunk + bytes(_WORD)
    words = np.ndarray(len(chunk), np.uint64, padded, strides=1)  # the eight bytes from each place on
    slots = np.full(width, -1)
    slots[read] = range(len(read))
    text = np.frombuffer(padded, np.uint8)[: len(chunk)]
    block = np.empty((np.count_nonzero(text == _LF), len(read)))
    return block if _parse(text, words, slots, ord(separator), ord(mark), _POWERS, block) else None


@inlined
def _digits(words: Any, at: Any, number: Any) -> tuple[Any, Any]:
    """Appends the digits from `at` on to `number`, eight at a time. Also gives the place after them."""
    while True:
        digits = words[at] ^ _ZEROS
        count = trailing_zeros((digits | (digits + _PAST_NINE)) & _HIGH_BITS) >> U(3)
        shift = U(4) * (U(_WORD) - count)
        digits = (digits << shift) << shift  # in two halves, as a shift by 64 is undefined
        digits = (digits * U(10) + (digits >> U(8))) & U(0x00FF00FF00FF00FF)
        digits = (digits * U(100) + (digits >> U(16))) & U(0x0000FFFF0000FFFF)
        digits = (digits * U(10000) + (digits >> U(32))) & U(0xFFFFFFFF)
        number, at = number * _TENS[count] + digits, at + count
        if count < U(_WORD):
            return number, at


@inlined
def _halves(value: float) -> tuple[float, float]:
    scaled = _SPLITTER * value
    high = scaled - (scaled - value)
    return high, value - high


@inlined
def _rounded(number: Any, power: float, power_rest: float) -> float:
    """number·power by Dekker's exact product. NaN if it is too near a tie to be sure of."""
    value = float(number)
    rest = float(np.int64(number - U(value)))
    product = value * power
    (a, b), (c, d) = _halves(value), _halves(power)
    error = (((a * c - product) + a * d + b * c) + b * d) + (value * power_rest + rest * power)
    doubt = product * 1e-28
    return product + (error + doubt) if product + (error + doubt) == product + (error - doubt) else np.nan


@kernel(allocates=False)
def _parse(text: Any, words: Any, slots: Any, separator: int, mark: int, powers: Any, block: Any) -> bool:
    at, one = U(0), U(1)
    for row in range(len(block)):
        for column in range(len(slots)):
            slot, value = slots[column], np.nan
            while text[at] == _SPACE and separator != _SPACE:
                at += one
            if slot < 0:
                while text[at] != separator and text[at] != _LF and text[at] != _CR:
                    at += one
            elif text[at] != separator and text[at] != _LF and text[at] != _CR:
                sign = 1.0 - 2.0 * (text[at] == _MINUS)
                start = at + U(text[at] == _MINUS)
                number, at = U(0), start
                while U(text[at] - _ZERO) < U(10):
                    number, at = number * U(10) + U(text[at] - _ZERO), at + one
                count, exponent = np.int64(at - start), np.int64(0)
                if text[at] == mark:
                    point = at + one
                    number, at = _digits(words, point, number)
                    exponent = -np.int64(at - point)
                    count -= exponent
                if count == 0:
                    return False
                while count > _MOST_DIGITS:
                    if text[start] != _ZERO and text[start] != mark:
                        return False
                    count, start = count - (text[start] == _ZERO), start + one
                if text[at] | _SPACE == _E:
                    is_negative = text[at + one] == _MINUS
                    start = at + one + U(is_negative or text[at + one] == _PLUS)
                    written, at = _digits(words, start, U(0))
                    if at == start or at > start + U(4):
                        return False
                    exponent += -np.int64(written) if is_negative else np.int64(written)
                if abs(exponent) > _LARGEST_POWER:
                    return False
                if count <= _EXACT_DIGITS and -_EXACT_DIGITS <= exponent <= 0:  # so only the division rounds
                    value = sign * np.int64(number) / powers[U(_LARGEST_POWER - exponent), 0]
                else:
                    power = U(exponent + _LARGEST_POWER)
                    value = sign * _rounded(number, powers[power, 0], powers[power, 1])
                if value != value:
                    return False
            if slot >= 0:
                block[row, U(slot)] = value
            is_last = column == len(slots) - 1
            at += U(is_last and text[at] == _CR)
            if text[at] != (_LF if is_last else separator):
                return False
            at += one
    return True
