"""What a user probably meant by a word or sign that the language does not have."""

import re
from collections.abc import Collection
from difflib import get_close_matches

_USUAL_NAMES = {
    "eta": ("lr", "alpha", "step", "stepsize", "step_size", "learning_rate", "h", "gamma"),
    "m": ("mu",),
    "x": ("theta", "w"),
    "gamma": ("discount",),
}
_NOT_SUPPORTED = {
    "a projection is not supported here, only in a lemma's project(K, v)": "proj",
    "a proximal step is not supported here, only in a lemma's prox(h, eta, v)": "prox|argmin",
    "clipping is not supported": "clip|clamp|normali[sz]e",
    "Markov noise is not supported": "markov|chain$",
    "added noise is not supported here, only as a lemma's random vector z[i]": "noise$",
    "a decaying step is not supported": "schedule|decay$|(eta_?)?[tkn]$",
}
_SIGN_MENDS = {
    "|": "write abs(...) for an absolute value, and `or` between conditions",
    "&": "write `and` between conditions",
    ",": "write `and` between conditions, and a point in decimals",
    "\\": "write plain text, such as eta <= m/L^2, in place of LaTeX",
    "": "the expression is not finished",
} | dict.fromkeys("[]{}", "use round brackets")


def nearest(word: str, known: Collection[str]) -> str | None:
    by_lower = {name.lower(): name for name in known}
    matches = get_close_matches(word.lower(), by_lower, n=1)
    return by_lower[matches[0]] if matches else None


def for_choice(word: str, known: Collection[str]) -> str:
    match = nearest(word, known)
    return f"did you mean {match}?" if match else f"choose from {', '.join(known)}"


def not_supported(word: str) -> str | None:
    return next((why for why, pattern in _NOT_SUPPORTED.items() if re.match(pattern, word.lower())), None)


def for_name(word: str, known: Collection[str]) -> str:
    declare = f"list {word} under parameters if it is a constant of your own"
    meant = [name for name, usual in _USUAL_NAMES.items() if word.lower() in usual and name in known]
    one_name = "|".join(sorted(known, key=len, reverse=True))
    if known and "".join(factors := re.findall(one_name, word)) == word:
        meant.append("*".join(factors))
    if not meant and (refusal := not_supported(word)):
        return f"{refusal}; {declare}"
    if match := meant[0] if meant else nearest(word, known):
        return f"did you mean {match}? Otherwise {declare}"
    return f"the names here are {', '.join(known)}; {declare}"


def for_sign(sign: str) -> str:
    return _SIGN_MENDS.get(sign, "use numbers, names, + - * / ^, min, max, abs, sqrt and comparisons")
