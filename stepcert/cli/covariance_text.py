"""The document of `stepcert covariance`, as lines to read."""

import math
from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import Any

import numpy as np

from stepcert.cli.covariance_results import Document
from stepcert_numerics.covariance.stability import CONFIRMED_DIGITS

_WIDEST_MATRIX, _MOST_ROWS, _WIDTH = 6, 60, 100
_COVARIANCES = {
    "stationary_covariance": "Stationary covariance Λ",
    "long_run_covariance": "Long-run covariance Σ",
}
_SAMPLINGS = {"markov": "along the chain", "independent": "with independent samples"}
_COLUMNS = {"markov": "trajectory", "independent": "independent"}
_LOSSES = {
    "squared": "the squared loss (y − xᵀθ)²/2",
    "logistic": "the logistic loss log(1 + exp(xᵀθ)) − y·xᵀθ",
    "poisson": "the Poisson loss exp(xᵀθ) − y·xᵀθ",
}


def lines(document: Document) -> Iterator[str]:
    yield from (f"note: {note}" for note in document["notes"])
    yield from _model(document)
    yield from _stability(document)
    names, parts = document["names"], document.get("samplings", {"": document})
    for name in filter(None, parts):
        yield _verdict_of(name, parts[name])
    solved = {name: part for name, part in parts.items() if part["stable"]}
    if document["stable"] is not False:
        yield from _diagonals(document, solved)
    if "constants" in document:
        yield from _constants(document["constants"], document["local"])
    for name, part in solved.items() if document["stable"] else ():
        if name:
            yield f"\n== {_SAMPLINGS[name].capitalize()} =="
        yield from _solution(part, names, part.get("exact", {}))
    if "plot" in document:
        yield f"\nDrew {document['plot']}"


def _model(document: Document) -> Iterator[str]:
    if document["loss"]:
        penalty = f", plus {document['ridge']:g}·‖θ‖²/2 over all coordinates" if document.get("ridge") else ""
        yield f"SGD on {_LOSSES[document['loss']]}{penalty}."
    if document.get("local"):
        yield from wrap(
            "θ* is the exact optimum. The limit and the figures at a step are local: those of SGD linearised "
            "at θ*, with the bias to first order in η. They promise nothing from a far start.",
            _WIDTH,
        )


def _stability(document: Document) -> Iterator[str]:
    limit, digits, eta = document["max_step"], document["max_step_digits"], document["eta"]
    if document["stable"] is False:
        yield f"{document['reason']}."
        return
    fraction = document.get("exact", {}).get("max_step")
    doubt = f" (sensitive to rounding: {digits} digits confirmed)" if digits < CONFIRMED_DIGITS else ""
    how = "" if document["loss"] else f" {_SAMPLINGS.get(document['sampling'], 'under both samplings')}"
    opening = "Near θ*, mean-square" if document.get("local") else "Mean-square"
    yield f"{opening} stable{how} for η < {fraction or format(limit, '.10g')}{doubt}"
    if eta is None:
        yield "Add --eta H for the covariances at a step, or --steps N for the best step for N steps."
    elif eta > limit:
        yield f"η = {eta:.10g} is stable too, but some shorter steps are not."
    else:
        verdict = "is stable"
        if "best_step" in document:
            verdict = f"is best for the average of {document['average']['n']:,} steps"
            verdict += "" if document["sampling"] else " under the worse sampling"
            if document.get("local"):
                is_checked = "measured" in document["average"]
                verdict += " within that limit" if is_checked else " of the linearised SGD"
            verdict += " among those too short for one row to overshoot" * (document["loss"] == "poisson")
        yield f"η = {eta:.10g} {verdict}, at {100 * eta / limit:.4g}% of the limit."


def _verdict_of(name: str, part: Document) -> str:
    verdict = {None: "", True: ", and this step is stable", False: ", and this step is unstable"}
    return f"  {_SAMPLINGS[name]}, the limit is {part['max_step']:.10g}{verdict[part['stable']]}"


def _diagonals(document: Document, solved: dict[str, Document]) -> Iterator[str]:
    columns = {"θ*": document.get("exact", {}).get("theta_star", document["theta_star"])}
    suffixes = {name: f" {_COLUMNS[name]}" if name else "" for name in solved}
    for name, part in solved.items():
        if _is_biased(part):
            columns[f"mean{suffixes[name]}"] = part.get("exact", part)["stationary_mean"]
            columns |= {} if name else {"bias": part["stationary_bias"]}
    for key, symbol in zip(_COVARIANCES, ("Λᵢᵢ", "Σᵢᵢ"), strict=True):
        columns |= {symbol + suffixes[name]: part[key].diagonal() for name, part in solved.items()}
    yield from _table(None, document["names"], columns)


def _is_biased(document: Document) -> bool:
    return bool(document["sampling"] == "markov" or document.get("local"))


def _constants(constants: Document, is_local: bool) -> Iterator[str]:
    def row(title: str, prefix: str) -> list[Any]:
        values = (constants[prefix + key] for key in ("m", "L", "mean_L"))
        return [title, *("none" if value is None else value for value in values)]

    header = ["", "m, mean loss", "L, each row", "L, mean loss"]
    rows = [row("at every θ", ""), *[row("at θ*", "local_")] * is_local]
    yield from _aligned("Strong convexity m and smoothness L", [header, *rows])
    yield ""


def _solution(document: Document, names: Sequence[str], exact: Document) -> Iterator[str]:
    yield "In the long run one iterate has covariance Λ, and the average of n iterates has Σ/n."
    if _is_biased(document):
        yield "Both settle about the mean, whose bias no averaging removes."
    if exact or 1 < len(names) <= _WIDEST_MATRIX:
        for key, title in _COVARIANCES.items():
            yield from _matrix(title, names, exact.get(key, document[key]))
    elif len(names) > 1:
        yield "--json gives the whole matrices."
    digits = document["trusted_digits"]
    yield f"\nTrusted digits in floating point: {digits} (backward error {document['backward_error']:.1e})"
    if rates := document.get("contraction"):
        yield (
            f"{'Near θ*, a' if document.get('local') else 'A'} step multiplies the mean squared distance "
            "uᵀPu of two coupled runs by at most "
            f"1 − {rates['gap']:.6g},\nso it halves within {math.ceil(math.log(2) / rates['gap']):,} steps. "
            f"For P = I the factor is {rates['euclidean_rate']:.10g}."
        )
        if 1 < len(names) <= _WIDEST_MATRIX:
            yield from _matrix("P", names, rates["norm"])
    for lag, matrix in document.get("lag_covariances", {}).items():
        yield from _matrix(f"Covariance at lag {lag}", names, matrix)
    if average := document.get("average"):
        yield from _average(average, names, bool(document.get("local")))
    if runs := document.get("simulation"):
        shown = {"stationary_mean": "Stationary mean"} if _is_biased(document) else {}
        for key, title in (
            shown | {key: f"{title}, diagonal" for key, title in _COVARIANCES.items()}
        ).items():
            arrays = document[key], runs[key]["value"], runs[key]["standard_error"]
            vectors = (array if array.ndim == 1 else array.diagonal() for array in arrays)
            columns = dict(zip(("theory", "simulated", "standard error"), vectors, strict=True))
            size = f"{runs['replications']:,} runs of {runs['steps']:,} steps"
            yield from _table(f"{title}: {size}", names, columns)
        if document["eta"] > document["max_step"] / 2:
            yield (
                "\nTowards the limit, rare long excursions may carry the variance. Runs that miss them fall\n"
                "short of the theory, and their standard errors are too small."
            )


def _average(average: Document, names: Sequence[str], is_local: bool) -> Iterator[str]:
    title, runs = f"The average of {average['n']:,} steps", average.get("measured")
    if runs and runs["contradicts"]:
        yield f"\n{title}"
        yield from wrap(
            f"{_measured(runs)} The linearised SGD's error of {average['mean_squared_error']:.3g} does not "
            "hold, and the other figures at this step may be far off too. Centring and scaling the columns, "
            "or a start nearer θ*, may help.",
            _WIDTH,
        )
        return
    title += f"{', linearised' * is_local} (mean squared error {average['mean_squared_error']:.6g})"
    deviations = np.sqrt(abs(average["covariance"].diagonal()))
    yield from _table(title, names, {"bias": average["bias"], "standard deviation": deviations})
    if is_local:
        yield (
            _measured(runs)
            if runs
            else "This is too many steps for a quick check by runs on the loss itself."
        )


def _measured(runs: Document) -> str:
    opening = f"In {runs['replications']} runs on the loss itself, from the same start,"
    if runs["value"] is None:
        return f"{opening} at least one overflowed."
    return f"{opening} the mean squared error is {runs['value']:.3g} ± {runs['standard_error']:.2g}."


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
