"""The kinds of claim, each with its own symbols and their domain."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Family:
    symbols: tuple[str, ...]  # beside eta
    domain: str
    whole: tuple[str, ...]
    keys: tuple[str, ...]  # beside those that every claim may have


FAMILIES = {
    "sgd-contraction": Family(("m", "L"), "0 < m <= L", (), ("assume", "update", "batch", "distance")),
    "sgd-moment": Family(
        ("m", "L", "C", "S", "d"), "0 < m <= L and C >= 0 and S >= 0 and d >= 1", ("d",), ("offset",)
    ),
    "q-contraction": Family(("gamma",), "0 <= gamma < 1", (), ()),
}
LEMMA = "lemma"  # the general family, which declares its own symbols
FAMILY_NAMES = [LEMMA, *FAMILIES]
