"""The worst ratio of a lemma's two sides on the mean of two samples, as PEPit finds it."""

from PEPit import PEP, Expression, Point
from PEPit.functions import ConvexIndicatorFunction, SmoothStronglyConvexFunction, StronglyConvexFunction
from PEPit.primitive_steps import proximal_step

from tests.lemmas.oracle import assumed
from tests.lemmas.oracle.text import Reader, total, tree
from tests.lemmas.oracle.worlds import World


def key(point):
    return frozenset((leaf, round(w, 12)) for leaf, w in point.decomposition_dict.items() if abs(w) > 1e-12)


class Sample:
    """PEPit would take a new subgradient or step each time that it is asked."""

    def __init__(self, function):
        self.function, self.known = function, {}

    def oracle(self, u):
        if key(u) not in self.known:
            self.known[key(u)] = self.function.oracle(u)
        return self.known[key(u)]

    def slope(self, u):
        return self.oracle(u)[0]

    def value(self, u):
        return self.oracle(u)[1]

    def prox(self, step, v):
        if (step, key(v)) not in self.known:
            found, *own = proximal_step(v, self.function, step)
            self.known[step, key(v)], self.known[key(found)] = found, own
        return self.known[step, key(v)]


class PeerWorld(World):
    def dot(self, u, v):
        return u * v


def worst_ratio(method):
    """For a method on functions whose classes hold for each sample."""
    claim, problem = method.claim(1), PEP()
    world = PeerWorld(method.parameters, [0.5, 0.5] if claim["draws"] else [1])
    reader = Reader(claim, world)
    world.vectors = {name: Point() for name in claim["vectors"]}
    for name in claim["functions"]:
        low, high = assumed.curvatures(reader, name, each=False)
        kind, ends = (
            (SmoothStronglyConvexFunction, {"L": high}) if name == "f" else (StronglyConvexFunction, {})
        )
        count = len(world.law) if name == "f" else 1
        world.samples[name] = [Sample(problem.declare_function(kind, mu=low, **ends)) for _ in range(count)]
    xs, zero = world.vectors["xs"], 0 * world.vectors["xs"]
    slopes = [Point() for _ in world.law]
    if "h" in world.samples or claim["sets"]:
        other = (
            world.samples["h"][0]
            if "h" in world.samples
            else Sample(problem.declare_function(ConvexIndicatorFunction))
        )
        world.sets["K"] = lambda v: other.prox(1, v)
        zero = -other.slope(xs)
    slopes[-1] = total([len(slopes) * zero, *(-slope for slope in slopes[:-1])])
    for sample, slope in zip(world.samples["f"], slopes, strict=True):
        sample.known[key(xs)] = own = slope, Expression()
        sample.function.add_point((xs, *own))
    problem.set_initial_condition(reader.value(tree(method.right)) <= 1)
    problem.set_performance_metric(reader.value(tree(method.left)))
    return problem.solve(verbose=0, solver="CLARABEL")
