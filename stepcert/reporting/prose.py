"""Finding the formulas in the ledger's sentences, which are written in Unicode for the terminal."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from stepcert_proofs.rendering import Line, Math

_RAISED, _LOWERED = "²³¹⁻ⁿᵀᵈᵏᵗ", "₀₁₂₊ₖₗₓₜ"
_SIGNS = {
    "‖": r"\| ", "⟨": r"\langle ", "⟩": r"\rangle ", "−": "-", "±": r"\pm ", "·": r"\cdot ", "√": r"\surd ",
    "′": "'", "∞": r"_\infty ", "ℝ": r"\mathbb{R}", "…": r"\dots ", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne ",
    "←": r"\leftarrow ", "↦": r"\mapsto ", "×": r"\times ", "ε": r"\varepsilon ",
}  # fmt: skip
_SYMBOLS = f"α-ωΑ-Ω{_RAISED}{_LOWERED}{''.join(_SIGNS)}"
_SPELLED = {"eta": "η", "gamma": "γ"}
_FUNCTIONS = ("max", "min", "cov", "Cov", "tr", "Lip")

_TOKEN = re.compile(r"(\s+|[“”]|[.,;:?](?=\s|$|”)|(?<!Q)-(?=[A-Za-z]{2}))")
_ALLOWED = re.compile(rf"[\w{_SYMBOLS}()\[\]{{}}|/*^+=<>~.,-]+")
_OPERATOR = re.compile("[=+−<>≤≥≠←↦~×]")
_NO_OPERAND = re.compile("[.,;:?]|[a-z]+[aeiou][a-z]*")
_FORMULA = re.compile(
    rf"[{_SYMBOLS}|^*]|^[(\[]?[A-Za-z]([(\[]|\)?$)|^(min|max|Lip)\(|\d/|/[\d(]|^\d+[A-Za-z]$|^[(\[{{]\w$|^[a-zJ][IZ]$"
)


def with_formulas(sentence: str) -> Line:
    """The sentence, with each run of mathematical words as one formula."""
    tokens = [_SPELLED.get(token, token) for token in _TOKEN.split(sentence) if token]
    pieces: list[str | Math] = []
    for is_math, run in groupby(zip(tokens, _marks(tokens), strict=True), key=lambda pair: pair[1]):
        text = "".join(token for token, _ in run)
        pieces.append(Math(text, _latex(text)) if is_math else text)
    return Line(*pieces)


def _marks(tokens: list[str]) -> list[bool]:
    """Which tokens are mathematics. A space is, if it stands between two that are."""
    words = [token for token in tokens if not token.isspace()]
    found = iter(_mathematical(words))
    marks = [not token.isspace() and next(found) for token in tokens]
    padded = [False, *marks, False]
    return [
        mark or (token.isspace() and padded[i] and padded[i + 2])
        for i, (token, mark) in enumerate(zip(tokens, marks, strict=True))
    ]


def _mathematical(words: list[str]) -> Iterator[bool]:
    depth = 0
    for before, word, after in zip([".", *words], words, [*words[1:], "."], strict=False):
        is_article = (word == "a" and after not in ("and", ".")) or (
            word == "A" and before in ".:" and after != "is"
        )
        is_operand = not _NO_OPERAND.fullmatch(word) and any(map(_OPERATOR.fullmatch, (before, word, after)))
        is_formula = word in _FUNCTIONS or (bool(_FORMULA.search(word)) and not is_article)
        is_math = bool(_ALLOWED.fullmatch(word)) and (depth > 0 or is_operand or is_formula)
        if is_math:
            depth = max(0, depth + sum(map(word.count, "([{⟨")) - sum(map(word.count, ")]}⟩")))
        yield is_math


def _script(mark: str, characters: str) -> str:
    return f"{mark}{{{unicodedata.normalize('NFKC', characters)}}}"


def _latex(text: str) -> str:
    text = re.sub(r"[{}]", r"\\\g<0>", text).replace("*", "^{*}").replace("~", r"\sim ")
    text = re.sub(f"[{_RAISED}]+", lambda run: _script("^", run[0]), text)
    text = re.sub(f"[{_LOWERED}](,?[{_LOWERED}])*", lambda run: _script("_", run[0]), text)
    text = re.sub(r"\^\{([^{}]*)\}\^\{", r"^{\1", text)  # θ*ᵀ has one exponent
    text = re.sub("|".join(_FUNCTIONS), r"\\operatorname{\g<0>}", text)
    text = re.sub("Σ(?= P)", r"\\sum", text).replace("E", r"\mathbb{E}")
    return text.translate(str.maketrans(_SIGNS))
