"""A second reader of lemmas. It shares nothing with stepcert: Python parses the text, and each mean is a sum
over all outcomes of all draws, coins and batches.

A world has `parameters`, `law`, `vectors`, `tables`, `samples` and `sets`. A sample has `value`, `slope` and
`prox`. Its numbers may be floats, fractions, or the expressions of PEPit.
"""

import ast
import math
import operator
import re
from collections import Counter
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations_with_replacement, product

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: lambda base, exponent: base ** int(exponent),
}
COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
}


@cache
def tree(text):
    text = re.sub(r"(\w+)'\(", r"\1__slope(", text.strip()).replace("^", "**")
    return ast.parse(re.sub(r"(?<![<>=])=(?!=)", "==", text), mode="eval").body


def total(terms):
    return reduce(operator.add, terms)


class Reader:
    def __init__(self, claim, world, exact=False):
        self.claim, self.world, self.number = claim, world, Fraction if exact else float
        self.draws, self.steps, self.known = claim.get("draws", []), {}, {}
        for step in claim.get("steps", []):
            names, rule = step.split("=", 1)
            names = [name.strip() for name in names.split(",")]
            self.steps |= {name: (tree(rule), n if names[1:] else None) for n, name in enumerate(names)}

    def reached(self, node):
        """The parts of an expression and of the steps that it uses."""
        for part in ast.walk(node):
            yield part
            if isinstance(part, ast.Name) and part.id in self.steps:
                yield from self.reached(self.steps[part.id][0])

    def copied(self, average):
        """The draws that a batch takes anew."""
        for parts in (average.args[2:], ast.walk(average.args[1]), self.reached(average.args[1])):
            names = {part.id for part in parts if isinstance(part, ast.Name)}
            if found := tuple(draw for draw in self.draws if draw in names):
                return found
        raise ValueError("a batch of nothing")

    def batches(self, size, draws):
        law = self.world.law
        for batch in combinations_with_replacement(product(range(len(law)), repeat=len(draws)), size):
            orders = math.factorial(size) // math.prod(map(math.factorial, Counter(batch).values()))
            yield orders * math.prod(law[n] for copy in batch for n in copy), batch

    def outcomes(self, node):
        """Of all randomness that is written anywhere in it, with their probabilities."""
        if node not in self.known:
            laws = {}
            for part in self.reached(node):
                if isinstance(part, ast.Name) and part.id in self.draws:
                    laws[part.id] = [(p, n) for n, p in enumerate(self.world.law)]
                elif isinstance(part, ast.Call) and part.func.id == "choice":
                    heads = self.value(part.args[0])
                    laws[part] = [(heads, True), (1 - heads, False)]
                elif isinstance(part, ast.Call) and part.func.id == "average":
                    laws[self.copied(part)] = list(
                        self.batches(int(self.value(part.args[0])), self.copied(part))
                    )
            cases = (zip(*case, strict=True) if case else ((), ()) for case in product(*laws.values()))
            found = [(math.prod(chances), dict(zip(laws, values, strict=True))) for chances, values in cases]
            self.known[node] = [(p, outcome) for p, outcome in found if p]
        return self.known[node]

    def value(self, node, at=None):
        """`at` holds the outcome, and the variables of a statement about all points."""
        at = at or {}
        match node:
            case ast.Constant(value):
                return self.number(str(value))
            case ast.Name(name):
                return self.named(name, at)
            case ast.UnaryOp(_, operand):
                return -self.value(operand, at)
            case ast.BinOp(left, op, right):
                return OPERATORS[type(op)](self.value(left, at), self.value(right, at))
            case ast.BoolOp(op, parts):
                return (all if isinstance(op, ast.And) else any)(self.value(part, at) for part in parts)
            case ast.Compare(left, ops, rights):
                sides = [self.value(side, at) for side in (left, *rights)]
                return all(COMPARISONS[type(op)](*sides[n : n + 2]) for n, op in enumerate(ops))
            case ast.Tuple(parts):
                return [self.value(part, at) for part in parts]
            case ast.Subscript(table, index):
                draws = index.elts if isinstance(index, ast.Tuple) else [index]
                place = reduce(lambda n, draw: n * len(self.world.law) + at[draw.id], draws, 0)
                return self.world.tables[table.id][place]
        return self.call(node, node.func.id, node.args, at)

    def named(self, name, at):
        for held in (at, self.world.parameters, self.world.vectors):
            if name in held:
                return held[name]
        key = name, *((source, case) for source, case in at.items() if isinstance(case, int | tuple))
        if key not in self.known:
            rule, place = self.steps[name]
            self.known[key] = self.value(rule, at) if place is None else self.value(rule, at)[place]
        return self.known[key]

    def sample(self, name, draws, at):
        samples = self.world.samples[name]
        return samples[at[draws[0].id] % len(samples)] if draws else self.world.mean(name)

    def call(self, node, name, args, at):
        match name:
            case "E" if args[1:]:
                cases = self.outcomes(ast.Tuple(args[1:]))
                return total(p * self.value(args[0], at | case) for p, case in cases)
            case "E":
                return total(p * self.value(args[0], at | case) for p, case in self.outcomes(args[0]))
            case "choice":
                return self.value(args[1 if at[node] else 2], at)
            case "average":
                draws = self.copied(node)
                copies = [self.value(args[1], at | dict(zip(draws, c, strict=True))) for c in at[draws]]
                return total(copies) / len(copies)
            case "norm2" | "dot":
                u = self.value(args[0], at)
                return self.world.dot(u, self.value(args[1], at) if args[1:] else u)
            case "project":
                return self.world.sets[args[0].id](self.value(args[1], at))
            case "prox" | "resolvent":
                return self.sample(args[0].id, args[3:], at).prox(*(self.value(a, at) for a in args[1:3]))
            case "min" | "max" | "abs" | "sqrt":
                scalar = {"min": min, "max": max, "abs": abs, "sqrt": math.sqrt}[name]
                return scalar(*(self.value(arg, at) for arg in args))
        sample, u = self.sample(name.removesuffix("__slope"), args[1:], at), self.value(args[0], at)
        return sample.value(u) if name in self.claim.get("functions", []) else sample.slope(u)

    def sides(self, text, at=None):
        """For each comparison and outcome, the side that is to be smaller, and the other."""
        node = tree(text)
        for part in node.values if isinstance(node, ast.BoolOp) else [node]:
            (op,), (right,) = part.ops, part.comparators
            free = any(isinstance(n, ast.Name) and n.id in self.draws for n in self.outside_means(part))
            for _, case in self.outcomes(part) if free else [(1, {})]:
                a, b = (self.value(side, (at or {}) | case) for side in (part.left, right))
                if isinstance(op, ast.Eq) and hasattr(a - b, "shape") and (a - b).shape:
                    yield self.world.dot(a - b, a - b), 0
                else:
                    yield from [(a, b)] * isinstance(op, ast.Lt | ast.LtE | ast.Eq)
                    yield from [(b, a)] * isinstance(op, ast.Gt | ast.GtE | ast.Eq)

    def outside_means(self, node):
        if not (isinstance(node, ast.Call) and node.func.id == "E" and not node.args[1:]):
            yield node
            if isinstance(node, ast.Name) and node.id in self.steps:
                yield from self.outside_means(self.steps[node.id][0])
            for child in ast.iter_child_nodes(node):
                yield from self.outside_means(child)
