"""Random instances in floats, with losses that are not quadratic and sets that are not flat."""

import ast
from dataclasses import dataclass, field, replace

import numpy as np

from tests.lemmas.oracle import assumed
from tests.lemmas.oracle.text import Reader, total, tree


def log_cosh(t):
    return np.logaddexp(t, -t) - np.log(2)


def huber(t):
    return np.where(np.abs(t) < 1, t * t / 2, np.abs(t) - 1 / 2)


# Functions of one variable with curvatures between 0 and 1, each with its derivative.
SHAPES = [
    (np.zeros_like, np.zeros_like),
    (lambda t: t * t / 2, lambda t: t),
    (huber, lambda t: np.clip(t, -1, 1)),
    (lambda t: t * t / 2 - huber(t), lambda t: t - np.clip(t, -1, 1)),
    (lambda t: np.maximum(t, 0) ** 2 / 2, lambda t: np.maximum(t, 0)),
    (log_cosh, np.tanh),
    (lambda t: t * t / 4 - np.cos(t) / 2, lambda t: (t + np.sin(t)) / 2),
]


class UnsuitableError(Exception):
    """The world has no way to take this step."""


@dataclass(frozen=True)
class Sample:
    """In a turned frame, a sum of functions of one coordinate; and for an operator a rotation on top."""

    frame: np.ndarray
    low: float
    width: float
    shape: tuple
    kink: float
    centre: np.ndarray
    offset: np.ndarray
    turn: float = 0.0

    def own_slope(self, t):
        return self.low * t + self.width * self.shape[1](t) + self.kink * np.sign(t)

    def value(self, u):
        t = self.frame @ u - self.centre
        return (
            self.low * t * t / 2 + self.width * self.shape[0](t) + self.kink * np.abs(t)
        ).sum() + self.offset @ u

    def slope(self, u):
        turned = self.turn * np.array([-u[1], u[0]]) if self.turn else 0
        return self.frame.T @ self.own_slope(self.frame @ u - self.centre) + self.offset + turned

    def prox(self, step, v):
        if self.turn:
            matrix = np.stack([self.slope(e) - self.slope(0 * v) for e in np.eye(2)], axis=1)
            return np.linalg.solve(np.eye(2) + step * matrix, v - step * self.slope(0 * v))
        wanted = self.frame @ (v - step * self.offset) - self.centre
        reach = (np.abs(wanted) + 1e-9) / (1 + step * self.low)
        low, high = -reach, reach
        for _ in range(7):  # each round keeps one of 200 parts of the interval
            grid = np.linspace(low, high, 201)
            below = np.clip((grid + step * self.own_slope(grid) < wanted).sum(0), 1, 200)
            low, high = (np.take_along_axis(grid, n[None], 0)[0] for n in (below - 1, below))
        return self.frame.T @ (high + self.centre)


@dataclass
class Mean:
    law: list
    samples: list

    def value(self, u):
        return total(p * sample.value(u) for p, sample in zip(self.law, self.samples, strict=True))

    def slope(self, u):
        return total(p * sample.slope(u) for p, sample in zip(self.law, self.samples, strict=True))

    def prox(self, step, v):
        raise UnsuitableError


@dataclass
class World:
    parameters: dict
    law: list = field(default_factory=lambda: [1])
    vectors: dict = field(default_factory=dict)
    tables: dict = field(default_factory=dict)
    samples: dict = field(default_factory=dict)
    sets: dict = field(default_factory=dict)

    def mean(self, name):
        samples = self.samples[name]
        return Mean(self.law, samples) if samples[1:] else samples[0]

    def dot(self, u, v):
        return np.sum(u * v)


def some_set(random, dimension):
    centre, size = random.standard_normal(dimension), random.choice([0.3, 1, 3, 100])
    normal = centre / np.linalg.norm(centre)
    return [
        lambda v: np.clip(v, centre - size, centre + size),
        lambda v: centre + (v - centre) * size / max(size, np.linalg.norm(v - centre)),
        lambda v: v - normal * max(normal @ v, 0),
    ][random.integers(3)]


def some_samples(reader, subject, dimension, random):
    """Their curvatures reach the ends of the classes, for the samples or else for the mean."""
    claim, law = reader.claim, reader.world.law
    texts = " ".join([*claim.get("steps", []), *claim.get("assume", []), claim["show"]])
    (low, high), (least, most) = (assumed.curvatures(reader, subject, each) for each in (False, True))
    constants = [1, *reader.world.parameters.values()]
    is_compressor = np.isinf(low) and subject in claim.get("operators", []) and random.random() < 0.6
    if np.isinf(low):
        low = high = 1 if is_compressor else random.choice([1, 1, *constants])
    if low < 0 and "minimizes" in texts:
        low = min(high, random.choice([0, *constants]))
    top = high if np.isfinite(high) else low + random.choice([0, 1, 10])
    is_sampled = f"each sample of {subject}" in texts or f"({subject}," not in texts  # no prox of the mean
    count = len(law) if is_sampled else 1
    ranges = [(low, top)] * count
    if count > 1 and random.random() < 0.6:
        middle, ratio = random.choice([low, top]), law[0] / (1 - law[0])
        way = min(most - middle, (middle - least) / ratio, random.choice([0.3, 1, 10]) * (abs(top) or 1))
        way = random.choice([0, *constants]) ** 0.5 / ratio**0.5 if is_compressor else way
        ranges = [(middle + way,) * 2] + [(middle - ratio * way,) * 2] * (count - 1)

    def one(low, top):
        frame = np.linalg.qr(random.standard_normal((dimension, dimension)))[0]
        shape = SHAPES[random.choice([0, 0, 1, 1, *range(len(SHAPES))])]
        kink = random.choice([0, 1.0]) if np.isinf(high) and subject in claim.get("functions", []) else 0
        centre, offset = random.standard_normal((2, dimension)) * random.choice([0, 1, 1], (2, 1))
        centre, offset = (0 * centre, 0 * offset) if is_compressor else (centre, offset)
        found = Sample(frame, low, top - low, shape, kink, centre, offset)
        if subject in claim.get("operators", []) and dimension == 2 and random.random() < 0.5:
            is_firm = (subject, "cocoercive") in [(s, name) for s, _, name, _ in assumed.classes(claim)]
            room = high * low - low**2 if is_firm else min(high, 10 + low) ** 2 - low**2
            return replace(found, width=0, turn=random.choice([1, -1]) * np.sqrt(max(room, 0)))
        return found

    samples = [one(*ends) for ends in ranges]
    if random.random() < 0.4 and len(set(ranges)) == 1:  # noise that is only added
        noise = random.choice([0, 0.1, 1])
        samples = [replace(samples[0], offset=samples[0].offset + noise * each.offset) for each in samples]
    return samples


def settle(reader):
    """Move vectors into their sets, and tilt a function or operator so that each solution is one."""
    claim, world = reader.claim, reader.world
    for line in claim.get("assume", []):
        minimum, members = assumed.MINIMUM.fullmatch(line), assumed.MEMBERS.fullmatch(line)
        if members and not line.startswith("for"):
            world.vectors |= {
                x: world.sets[members[2]](world.vectors[x]) for x in members[1].replace(",", " ").split()
            }
            continue
        if minimum:
            start = world.vectors[minimum[1]]
            xs = world.vectors[minimum[1]] = world.sets[minimum[4]](start) if minimum[4] else start
            sum_of_slopes, wanted = tree(assumed.objective(minimum, minimum[1], "'")), xs - start
        elif line.endswith(" = 0") and ":" not in line:
            sum_of_slopes, wanted = tree(line).left, 0
        else:
            continue
        names = [n.id.removesuffix("__slope") for n in ast.walk(sum_of_slopes) if isinstance(n, ast.Name)]
        misses = [reader.value(sum_of_slopes, {"i": n}) - wanted for n in range(len(world.law))]
        if table := next((name for name in names if name in world.tables), None):
            world.tables[table] = world.tables[table] - misses[0]
        elif subject := next((name for name in names if name in world.samples), None):
            pairs = zip(world.samples[subject], misses, strict=False)
            world.samples[subject] = [replace(each, offset=each.offset - miss) for each, miss in pairs]
        reader.known.clear()


def some_world(claim, parameters, random):
    """A reader of the claim on a world that meets its classes, and its other assumptions if one is lucky."""
    dimension = random.choice([1, 2, 2, 3])
    laws = (
        [[0.5, 0.5], [0.5, 0.5], [0.25, 0.75], [0.1, 0.9], [0.2, 0.3, 0.5]] if claim.get("draws") else [[1]]
    )
    if 0 < (share := parameters.get("m", 0) / parameters.get("L", 1)) < 1 and claim.get("draws"):
        laws += [[share, 1 - share]] * 3  # one sample is flat and the other as steep as it may be
    world = World(parameters, laws[random.integers(len(laws))])
    reader, centre = Reader(claim, world), random.standard_normal(dimension) * random.choice([0, 1])
    for name in claim.get("vectors", []):
        size = random.choice([0, 0.1, 1, 1, 5, 30, 100]) * (name != "xs")
        if name.endswith("]"):
            count = len(world.law) ** (1 + name.count(","))
            world.tables[name.split("[")[0]] = size * random.standard_normal((count, dimension))
        else:
            world.vectors[name] = centre + size * random.standard_normal(dimension)
    world.sets = {name: some_set(random, dimension) for name in claim.get("sets", [])}
    for subject in claim.get("functions", []) + claim.get("operators", []):
        world.samples[subject] = some_samples(reader, subject, dimension, random)
    settle(reader)
    return reader


def some_parameters(claim, random):
    """Admitted ones, mostly with the longest step; None if a few tries find none."""
    for _ in range(50):
        values = {
            name: random.choice([0, 0.1, 0.5, 1, 1, 1, 2, 4, 10]) for name in claim.get("parameters", [])
        }
        steps = [2.0 ** (n / 8) for n in range(24, -80, -1)]
        with np.errstate(all="ignore"):
            allowed = (
                values | {"eta": eta}
                for eta in steps
                if assumed.admits(Reader(claim, World(values | {"eta": eta})))
            )
            found = next(allowed, None)
        if found and found.get("B", 1) in (1, 2, 4, 10):
            shorter = found | {"eta": found["eta"] * random.choice([1, 1, 0.5, 0.05])}
            return shorter if assumed.admits(Reader(claim, World(shorter))) else found
    return None


def valid_worlds(claim, random, count, parameters=None):
    """Those of `count` worlds that pass a short trial of the assumptions, with the sides of `show`."""
    point = parameters
    for n in range(count):
        if not parameters and n % 5 == 0 and not (point := some_parameters(claim, random)):
            return
        reader = some_world(claim, point, random)
        try:
            if not assumed.broken(reader, assumed.probes(reader.world, random, 8), 2, random, 1e-9):
                yield reader, list(reader.sides(claim["show"]))
        except UnsuitableError:
            continue


def breach(claim, random, count, parameters=None):
    """How many worlds were tried, and one that breaks the claim but no assumption in a long trial."""
    tried = 0
    for reader, sides in valid_worlds(claim, random, count, parameters):
        tried += 1
        if any(assumed.exceeds(a, b, 1e-7) for a, b in sides):
            points = assumed.probes(reader.world, random, 300)
            if not assumed.broken(reader, points, 300, random, 1e-9):
                return tried, reader.world
    return tried, None
