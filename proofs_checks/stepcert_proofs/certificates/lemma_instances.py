"""Instances of lemmas as JSON, and back."""

from typing import Any

from stepcert_proofs.certificates.codec import read_point, written_point
from stepcert_proofs.kernel.lemma.fields import Affine, Field, Interpolated, Known, Piecewise
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.sets import Box, ConvexSet, HalfSpace, Hull
from stepcert_proofs.notation.instances import as_json


def read_numbers(data: Any, depth: int = 0) -> Any:
    """A number, or lists of them that are nested this deep."""
    if not isinstance(data, list if depth else str):
        raise ValueError(f"an instance needs {'a list' if depth else 'a number in quotes'} for {data!r:.40}")
    return tuple(read_numbers(part, depth - 1) for part in data) if depth else read_point({"": data})[""]


def _parts(data: Any, **depths: int) -> list[Any]:
    return [read_numbers(data[key], depth) for key, depth in depths.items()]


def _end(data: Any) -> Any:
    return None if data is None else read_numbers(data)


def _field(data: Any) -> Field:
    match data["kind"]:
        case "affine":
            return Affine(*_parts(data, matrix=2, offset=1, constant=0))
        case "piecewise":
            return Piecewise(*_parts(data, knots=1, slopes=1, offsets=1, chosen=1, constant=0))
        case "interpolated":
            known = (Known(*_parts(each, point=1, slope=1, value=0)) for each in data["known"])
            return Interpolated(read_numbers(data["low"]), _end(data["high"]), tuple(known))
    raise ValueError(f"no function or operator is called {data['kind']!r}")


def _set(data: Any) -> ConvexSet:
    match data["kind"]:
        case "box":
            return Box(tuple((_end(low), _end(high)) for low, high in data["ends"]))
        case "half-space":
            return HalfSpace(*_parts(data, normal=1, bound=0))
        case "hull":
            return Hull(*_parts(data, points=2))
    raise ValueError(f"no set is called {data['kind']!r}")


def read(data: Any) -> Instance:
    return Instance(
        read_point(data["parameters"]),
        int(data["dimension"]),
        read_numbers(data["law"], 1),
        {name: read_numbers(vector, 1) for name, vector in data["vectors"].items()},
        {name: read_numbers(table, 2) for name, table in data["tables"].items()},
        {name: tuple(map(_field, samples)) for name, samples in data["samples"].items()},
        {name: _set(subset) for name, subset in data["sets"].items()},
    )


def written(instance: Instance) -> dict[str, Any]:
    return {"parameters": written_point(instance.parameters), **as_json(instance)}
