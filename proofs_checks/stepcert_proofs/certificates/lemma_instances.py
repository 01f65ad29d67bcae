"""Instances of lemmas as JSON, and back."""

from typing import Any

from stepcert_proofs.certificates.codec import read_point, written_point
from stepcert_proofs.kernel.lemma.fields import Affine, Field, Interpolated, Known, Piecewise
from stepcert_proofs.kernel.lemma.growth import Growth, check_growth
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.sets import Box, ConvexSet, HalfSpace, Hull
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.notation.instances import as_json, written_numbers


def read_numbers(data: Any) -> Any:
    """A number, or lists of them to any depth."""
    if isinstance(data, list):
        return tuple(map(read_numbers, data))
    return read_point({"": data})[""]


def _end(data: Any) -> Any:
    return None if data is None else read_numbers(data)


def _field(data: Any) -> Field:
    match data["kind"]:
        case "affine":
            return Affine(*(read_numbers(data[key]) for key in ("matrix", "offset", "constant")))
        case "piecewise":
            keys = "knots", "slopes", "offsets", "chosen", "constant"
            return Piecewise(*(read_numbers(data[key]) for key in keys))
        case "interpolated":
            known = (
                Known(*(read_numbers(k[key]) for key in ("point", "slope", "value"))) for k in data["known"]
            )
            return Interpolated(read_numbers(data["low"]), _end(data["high"]), tuple(known))
    raise ValueError(f"no function or operator is called {data['kind']!r}")


def _set(data: Any) -> ConvexSet:
    match data["kind"]:
        case "box":
            return Box(tuple((_end(low), _end(high)) for low, high in data["ends"]))
        case "half-space":
            return HalfSpace(read_numbers(data["normal"]), read_numbers(data["bound"]))
        case "hull":
            return Hull(read_numbers(data["points"]))
    raise ValueError(f"no set is called {data['kind']!r}")


def read(data: Any) -> Instance:
    return Instance(
        read_point(data["parameters"]),
        int(data["dimension"]),
        read_numbers(data["law"]),
        {name: read_numbers(vector) for name, vector in data["vectors"].items()},
        {name: read_numbers(table) for name, table in data["tables"].items()},
        {name: tuple(map(_field, samples)) for name, samples in data["samples"].items()},
        {name: _set(subset) for name, subset in data["sets"].items()},
    )


def written(instance: Instance) -> dict[str, Any]:
    return {"parameters": written_point(instance.parameters), **as_json(instance)}


def written_growth(growth: Growth) -> dict[str, Any]:
    return written(growth.instance) | {"factor": written_numbers(growth.factor)}


def read_growth(lemma: Lemma, data: Any) -> Growth:
    """It is checked as it is read."""
    return check_growth(lemma, read(data), read_numbers(data["factor"]))
