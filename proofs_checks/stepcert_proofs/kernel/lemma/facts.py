"""A premise at given points, if it may be used there."""

from collections.abc import Mapping

from stepcert_proofs.kernel.checker import require
from stepcert_proofs.kernel.lemma.proofs import Fact
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.language.expressions import Expr, parts, replaced, symbol
from stepcert_proofs.language.lemma.premises import Premise, members
from stepcert_proofs.language.lemma.scope import Role, Scope
from stepcert_proofs.language.lemma.statement import Lemma


def averaged_draws(premise: Premise) -> set[str] | None:
    """The draws on which its points must not depend; None if they must not be random at all."""
    means = [part for part in parts(premise.relation) if part.op in ("E", "average")]
    if premise.variables and any(part.op == "average" or not part.args[1:] for part in means):
        return None
    return {draw.name for part in means if part.op == "E" for draw in part.args[1:]}


def can_rename(premise: Premise, scope: Scope) -> bool:
    """A random step or a batch would keep the old name of its draw."""
    found = list(parts(premise.relation))
    return not any(
        part.op == "average" or (part.name in scope.steps and scope.sources(part)) for part in found
    )


def lies_in(point: Expr, subset: str, lemma: Lemma, space: Space) -> bool:
    vector = space.vector(point)
    projected = any((a.op, a.name) == ("project", subset) and vector == {a: space.one} for a in vector)
    return projected or any(vector == space.vector(member) for member in members(lemma, subset))


def stated(fact: Fact, premise: Premise) -> Expr:
    names = {symbol(old): symbol(new) for old, new in fact.draws.items()}
    return replaced(
        premise.relation, names | dict(zip(map(symbol, premise.variables), fact.points, strict=True))
    )


def checked(fact: Fact, premises: Mapping[str, Premise], lemma: Lemma, space: Space) -> Expr:
    """The relation that the fact states. It holds at each outcome."""
    require(fact.premise in premises, f"the lemma has no premise {fact.premise!r}")
    premise, scope = premises[fact.premise], space.scope
    require(len(fact.points) == len(premise.variables), "a fact has the wrong number of points")
    if fact.draws:
        draws = scope.named(Role.DRAW)
        own = [name for name in draws if symbol(name) in parts(premise.relation)]
        taken = [fact.draws.get(name, name) for name in own]
        require(set(fact.draws) <= set(own) and set(taken) <= set(draws), "a fact renames what is no draw")
        require(len(set(taken)) == len(taken), "a fact takes two draws for one")
        require(can_rename(premise, scope), "a fact renames the draw of a step or batch")
    random = frozenset().union(*map(scope.sources, fact.points))
    require(not any(source.startswith("coin ") for source in random), "a point depends on a coin")
    averaged = averaged_draws(premise)
    shared = random if averaged is None else random & {fact.draws.get(name, name) for name in averaged}
    require(not shared, "a mean over a draw is used at a point that depends on that draw")
    if premise.within:
        variable, subset = premise.within
        point = fact.points[premise.variables.index(variable)]
        require(lies_in(point, subset, lemma, space), f"a point is not known to lie in {subset}")
    return stated(fact, premise)
