"""An instance of a lemma as JSON. Stored files depend on every name here, so each is written out."""

from typing import Any

from stepcert_proofs.kernel.lemma.fields import Affine, Field, Interpolated, Piecewise
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.sets import Box, ConvexSet, HalfSpace, Hull
from stepcert_proofs.language.exact import tidy


def written_numbers(data: Any) -> Any:
    """A number, or tuples of them to any depth."""
    if isinstance(data, tuple):
        return list(map(written_numbers, data))
    return None if data is None else str(tidy(data))


def _keys(**numbers: Any) -> dict[str, Any]:
    return {key: written_numbers(value) for key, value in numbers.items()}


def _part(part: Field | ConvexSet) -> dict[str, Any]:
    match part:
        case Affine(matrix, offset, constant):
            return {"kind": "affine", **_keys(matrix=matrix, offset=offset, constant=constant)}
        case Piecewise(knots, slopes, offsets, chosen, constant):
            pieces = _keys(knots=knots, slopes=slopes, offsets=offsets, chosen=chosen, constant=constant)
            return {"kind": "piecewise", **pieces}
        case Interpolated(low, high, known):
            points = [_keys(point=k.point, slope=k.slope, value=k.value) for k in known]
            return {"kind": "interpolated", **_keys(low=low, high=high), "known": points}
        case Box(ends):
            return {"kind": "box", **_keys(ends=ends)}
        case HalfSpace(normal, bound):
            return {"kind": "half-space", **_keys(normal=normal, bound=bound)}
        case Hull(corners):
            return {"kind": "hull", **_keys(points=corners)}


def as_json(instance: Instance) -> dict[str, Any]:
    """All but the parameters."""
    return {
        "dimension": instance.dimension,
        "law": written_numbers(instance.law),
        "vectors": _keys(**instance.vectors),
        "tables": _keys(**instance.tables),
        "samples": {name: list(map(_part, samples)) for name, samples in instance.samples.items()},
        "sets": {name: _part(subset) for name, subset in instance.sets.items()},
    }
