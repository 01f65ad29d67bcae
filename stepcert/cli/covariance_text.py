"""The document of `stepcert covariance`, as lines to read."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from stepcert.cli.covariance_results import Document
from stepcert_numerics.covariance.stability import CONFIRMED_DIGITS

_WIDEST_MATRIX, _MOST_ROWS = 6, 60
_COVARIANCES = {
    "stationary_covariance": "Stationary covariance Λ",
    "long_run_covariance": "Long-run covariance Σ",
}


def lines(document: Document) -> Iterator[str]:
    yield from (f"note: {note}" for note in document["notes"])
    yield from _stability(document)
    names, exact = document["names"], document.get("exact", {})
    if document["stable"] is not False:
        columns = {"θ*": exact.get("theta_star", document["theta_star"])}
        if document["stable"]:
            columns["Λᵢᵢ"] = document["stationary_covariance"].diagonal()
            columns["Σᵢᵢ"] = document["long_run_covariance"].diagonal()
        yield from _table(None, names, columns)
    if document["stable"]:
        yield from _solution(document, names, exact)
    if "plot" in document:
        yield f"\nDrew {document['plot']}"


def _stability(document: Document) -> Iterator[str]:
    limit, digits, eta = document["max_step"], document["max_step_digits"], document["eta"]
    if document["stable"] is False:
        yield f"{document['reason']}."
        return
    fraction = document.get("exact", {}).get("max_step")
    doubt = f" (sensitive to rounding: {digits} digits confirmed)" if digits < CONFIRMED_DIGITS else ""
    yield f"Mean-square stable for η < {fraction or format(limit, '.10g')}{doubt}"
    if eta is None:
        yield "Add --eta H for the covariances at a step, or --steps N for the best step for N steps."
    else:
        is_best = "best_step" in document
        verdict = f"is best for the average of {document['average']['n']:,} steps" if is_best else "is stable"
        yield f"η = {eta:.10g} {verdict}, at {100 * eta / limit:.4g}% of the limit."


def _solution(document: Document, names: Sequence[str], exact: Document) -> Iterator[str]:
    yield "In the long run one iterate has covariance Λ, and the average of n iterates has Σ/n."
    if exact or 1 < len(names) <= _WIDEST_MATRIX:
        for key, title in _COVARIANCES.items():
            yield from _matrix(title, names, exact.get(key, document[key]))
    elif len(names) > 1:
        yield "--json gives the whole matrices."
    digits = document["trusted_digits"]
    yield f"\nTrusted digits in floating point: {digits} (backward error {document['backward_error']:.1e})"
    if rates := document.get("contraction"):
        yield (
            "A step multiplies the mean squared distance uᵀPu of two coupled runs by at most "
            f"1 − {rates['gap']:.6g},\nso it halves within {math.ceil(math.log(2) / rates['gap']):,} steps. "
            f"For P = I the factor is {rates['euclidean_rate']:.10g}."
        )
        if 1 < len(names) <= _WIDEST_MATRIX:
            yield from _matrix("P", names, rates["norm"])
    for lag, matrix in document.get("lag_covariances", {}).items():
        yield from _matrix(f"Covariance at lag {lag}", names, matrix)
    if average := document.get("average"):
        title = (
            f"The average of {average['n']:,} steps (mean squared error {average['mean_squared_error']:.6g})"
        )
        deviations = np.sqrt(abs(average["covariance"].diagonal()))
        yield from _table(title, names, {"bias": average["bias"], "standard deviation": deviations})
    if runs := document.get("simulation"):
        for key, title in _COVARIANCES.items():
            columns = {
                "theory": document[key].diagonal(),
                "simulated": runs[key]["value"].diagonal(),
                "standard error": runs[key]["standard_error"].diagonal(),
            }
            size = f"{runs['replications']:,} runs of {runs['steps']:,} steps"
            yield from _table(f"{title}, diagonal: {size}", names, columns)
        if document["eta"] > document["max_step"] / 2:
            yield (
                "\nTowards the limit, rare long excursions may carry the variance. Runs that miss them fall\n"
                "short of the theory, and their standard errors are too small."
            )


def _matrix(title: str, names: Sequence[str], matrix: Any) -> Iterator[str]:
    if len(names) > _WIDEST_MATRIX and matrix.dtype != object:
        return _table(title, names, {"diagonal": matrix.diagonal()})
    return _aligned(title, [["", *names], *([name, *row] for name, row in zip(names, matrix, strict=True))])


def _table(title: str | None, names: Sequence[str], columns: dict[str, Any]) -> Iterator[str]:
    rows = list(zip(names, *columns.values(), strict=True))
    yield from _aligned(title, [["", *columns], *rows[:_MOST_ROWS]])
    if len(rows) > _MOST_ROWS:
        yield f"and {len(rows) - _MOST_ROWS} more coordinates"


def _aligned(title: str | None, rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    cells = [[f"{cell + 0:.6g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    yield f"\n{title}" if title else ""
    for name, *row in cells:
        yield "  ".join([name.ljust(widths[0]), *map(str.rjust, row, widths[1:], strict=False)])
