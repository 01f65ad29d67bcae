"""Short ways to write a lemma with one name of each kind, and an instance of it."""

from fractions import Fraction

from stepcert_proofs.kernel.lemma.fields import Affine, Interpolated, Known, Piecewise
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.sets import Box
from stepcert_proofs.language.lemma.claim import LemmaClaim
from stepcert_proofs.language.lemma.statement import parse_lemma

NAMES = {"family": "lemma"} | {
    "functions": "f h",
    "operators": "F",
    "sets": "K",
    "vectors": "x xs a[i]",
    "draws": "i j",
}
HALVES = ("1/2", "1/2")


def exact(data):
    if isinstance(data, tuple):
        return tuple(map(exact, data))
    return Fraction(data) if isinstance(data, int | str) else data


def lemma(**keys):
    return parse_lemma(LemmaClaim.from_keys(NAMES | {"show": "norm2(x) <= 0"} | keys))


def line(slope, offset=0, constant=0):
    return Affine(*exact((((slope,),), (offset,), constant)))


def matrix(*rows):
    return Affine(exact(rows), exact((0,) * len(rows)))


def through(low, high, *known):
    """On the line, from points with their slopes and values."""
    return Interpolated(*exact((low, high)), tuple(Known(*exact(((u,), (g,), f))) for u, g, f in known))


HUBER = Piecewise(*exact(((-1, 1), (0, 1, 0), (-1, 0, 1), (-1, 1))))
ABSOLUTE = Piecewise(*exact(((0,), (0, 0), (-1, 1), (0,))))


def instance(eta=1, dimension=1, law=(1,), x=1, xs=0, a=None, K=None, **samples):
    """Unless given, each function is half the squared norm and the operator is the identity."""

    def several(value):
        return exact(value if isinstance(value, tuple) else (value,))

    identity = matrix(*(tuple(int(m == n) for n in range(dimension)) for m in range(dimension)))
    return Instance(
        {"eta": exact(eta)},
        dimension,
        exact(law),
        {"x": several(x), "xs": several(xs)},
        {"a": tuple(map(several, a or [(0,) * dimension] * len(law)))},
        {name: several(samples.get(name, identity)) for name in ("f", "h", "F")},
        {"K": K or Box(((None, None),) * dimension)},
    )
