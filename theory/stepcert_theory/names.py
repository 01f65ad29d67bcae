"""Finding a label as people type it: `B.3`, `Lemma B3` and `lemma-b.3` all mean `lemma-B.3`."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from stepcert_theory.errors import InputError

_KIND = re.compile(r"^(theorem|thm|proposition|prop|lemma|equation|eq)(?=[ab]?\d)")
_LONGEST = 200


def look_up(typed: str, labels: Collection[str], noun: str) -> str:
    """The label that `typed` means. Otherwise an error that lists the nearest ones."""
    if typed in labels:
        return typed
    plain = _plain(typed[:_LONGEST])
    kind, number = _split(plain)
    parts = {label: _split(_plain(label)) for label in labels}
    matches = [label for label, (k, n) in parts.items() if n == number and k.startswith(kind)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{typed!r} could be {' or '.join(matches)}; give one of them")
    below = [label for label, (_, n) in parts.items() if number and number in n.split("/")]
    spelled = {k + n if kind else n: label for label, (k, n) in parts.items()}
    close = [spelled[key] for key in get_close_matches(plain, spelled, n=3, cutoff=0)]
    nearest = ", ".join(below[:8] or close)
    raise InputError(f"there is no {noun} {typed[:_LONGEST]!r}; the nearest are {nearest}")


def _plain(label: str) -> str:
    return re.sub(r"[^a-z0-9/]", "", label.lower()).strip("/")


def _split(plain: str) -> tuple[str, str]:
    kind = _KIND.match(plain)
    return (kind[0].replace("thm", "theorem"), plain[kind.end() :]) if kind else ("", plain)
