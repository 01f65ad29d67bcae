"""A lemma's proof as the field writes it: these inequalities, these multipliers, these squares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from stepcert_proofs.kernel.lemma import facts
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.lemma.checker import case_implication, cases, meaning_of
from stepcert_proofs.kernel.lemma.proofs import Case, Fact, Identity
from stepcert_proofs.kernel.lemma.space import Space
from stepcert_proofs.language.expressions import ZERO, Expr, conjuncts, names, parts, symbol, total
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.notation.printing import text
from stepcert_proofs.rendering.lemma.folding import Folder
from stepcert_proofs.rendering.lemma.reasons import why
from stepcert_proofs.rendering.lemma.wording import NEXT, Names, comparison, tidied
from stepcert_proofs.rendering.lines import EQUAL, NOT_NEGATIVE, Display, Line, Math, Piece, listed, summed
from stepcert_proofs.rendering.signs import Signs

_UNBIASED = "a sample may be replaced by its mean where nothing else in the term depends on its draw"
_ONE_LAW = "renaming the draws changes no mean"
_COINS = "the mean over a coin is the weighted sum of its two outcomes"


def _sides(condition: Expr) -> Expr:
    """With no minus on either side: m - L >= 0 is m >= L."""
    on, nonnegative = condition.args[condition.op == "<="], condition.op == "<="
    terms = on.args if on.op == "+" else (on,)
    plus, minus = total(t for t in terms if t.op != "neg"), total(-t for t in terms if t.op == "neg")
    return Expr("<=", minus, plus) if nonnegative else Expr("<", plus, minus)


def multipliers(certificate: LemmaCertificate) -> list[dict[str, str]]:
    """For JSON: each fact that the proof uses, its multiplier, and the case if there are several."""
    lemma = certificate.lemma
    known = premises(lemma)
    return [
        {
            "fact": f"{fact.premise}: {text(tidied(facts.stated(fact, known[fact.premise]), lemma.scope))}",
            "multiplier": text(weight),
        }
        | ({"case": " and ".join(text(_sides(c)) for c in conditions)} if conditions else {})
        for conditions, case in cases(certificate.proof)
        for identity in (*(identity for _, identity in case.vanishing), *case.identities)
        for weight, fact in identity.facts
    ]


def _written(identity: Identity) -> Iterator[Expr]:
    used = [fact for _, fact in identity.facts] + [z for z, _ in identity.zeros if isinstance(z, Fact)]
    yield from (expr for fact in used for expr in (*fact.points, *map(symbol, fact.draws.values())))
    yield from (weight for weight, _ in identity.facts)
    yield from (expr for square in identity.squares for expr in square)


class _Writer:
    """Writes one case after another, and numbers their inequalities in one run."""

    def __init__(self, certificate: LemmaCertificate) -> None:
        self.lemma, self.own = certificate.lemma, Names(certificate.lemma)
        self.cases = list(cases(certificate.proof))
        identities = [i for _, c in self.cases for i in (*(i for _, i in c.vanishing), *c.identities)]
        vanishing = [vector for _, case in self.cases for vector, _ in case.vanishing]
        self.written = [*vanishing, *(expr for identity in identities for expr in _written(identity))]
        self.space = Space(self.lemma, self.written)
        self.folder = Folder(self.own, self.space)
        self.slacks: dict[Expr, Expr] = {}  # the name of each
        self.numbers = count(1)
        self.shown: list[Expr] = []
        self.cited = False  # whether an equation has been stated

    def mean(self, number: Expr) -> Expr:
        return Expr("E", number) if self.folder.named_scope().sources(number) else number

    def fact(self, fact: Fact, zeros: bool = True) -> tuple[list[Piece], Expr]:
        """Why it holds, and what it says."""
        premise, folder = self.own.premises[fact.premise], self.folder
        fact = replace(fact, points=tuple(map(folder.point, fact.points)))
        draws = [fact.draws.get(name, name) for name in sorted(self.lemma.scope.sources(premise.relation))]
        points = [folder.folded(point, zeros=False) for point in fact.points]
        self.shown.append(relation := folder.folded(facts.stated(fact, premise), zeros))
        return why(premise, points, symbol(draws[0]) if draws else None, self.own), relation

    def equations(self, case: Case) -> Iterator[Line]:
        identities = (*(identity for _, identity in case.vanishing), *case.identities)
        stated: list[Expr] = []
        for zero in (z for identity in identities for z, _ in identity.zeros if isinstance(z, Fact)):
            reason, equation = self.fact(zero, zeros=False)
            if equation not in stated:
                stated.append(equation)
                yield Line("By ", *reason, ", ", comparison(equation), ".")
            left, right = facts.stated(zero, self.own.premises[zero.premise]).args
            if right == ZERO:
                self.folder.take_for_zero(left)
        self.cited = bool(stated)

    def terms(self, identity: Identity, signs: Signs) -> tuple[list[Line], list[Expr]]:
        """The inequalities that are new, and the terms of the sum."""
        lines, terms = list[Line](), []
        for weight, fact in identity.facts:
            reason, relation = self.fact(fact)
            if self.folder.is_zero(slack := self.mean(_difference(*relation.args))):
                continue
            if slack not in self.slacks:
                self.slacks[slack] = name = symbol(f"{self.own.slack.name}{next(self.numbers)}")
                lines += [Line("By ", *reason, ","), Display(NOT_NEGATIVE(EQUAL(name, slack)), ".")]
            terms.append(signs.factored(weight) * self.slacks[slack])
        for weight, vector in self.folder.squares(identity.squares):
            self.shown.append(square := self.folder.folded(Expr("norm2", vector)))
            terms.append(signs.factored(weight) * self.mean(square))
        return lines, [term for term in (*terms, signs.factored(identity.constant)) if term != ZERO]

    def using(self, signs: Signs) -> list[Piece]:
        """What it takes to compare the two sides of an identity."""
        fixed = [c for c in conjuncts(self.lemma.hypotheses) if c.op == "==" and c.args[0].op == "symbol"]
        equal = [*map(comparison, fixed), *signs.equations()]
        used: list[Piece] = [
            *["the steps"] * bool(self.lemma.scope.steps),
            *["the equations above"] * self.cited,
            *equal,
        ]
        return ["Inserting ", *listed(used), ", and expanding,"] if used else ["Expanding"]

    def target(self, n: int) -> tuple[list[Piece], Math | Expr]:
        """Words that introduce the slack of a goal, and its name."""
        own, recursion, goals = self.own, self.lemma.recursion, self.lemma.goals
        gap = symbol(f"{own.gap.name}{n + 1}") if goals[1:] else own.gap
        if not recursion:
            which = f"inequality {n + 1} of the claim" if goals[1:] else "the claim"
            return ["Let ", gap, f" be the right side of {which} minus its left side."], gap
        if n and recursion.measure:
            return ["Let ", EQUAL(gap, _difference(recursion.measure, own.potential)), "."], gap
        bound = recursion.rate * own.potential + recursion.offset
        return ["Let ", Math("@ = @ - @", "@ = @ - @")(gap, bound, own.mean(NEXT(own.potential))), "."], gap

    def case(self, conditions: Sequence[Expr], case: Case) -> Iterator[Line]:
        signs = Signs(
            case_implication(self.lemma, self.own.premises, conditions, case), case.signs, self.own.letters
        )
        self.folder.forget_zeros()
        self.slacks = {}  # those of another case may rest on what vanishes there
        yield from self.equations(case)
        for vector, identity in case.vanishing:
            lines, terms = self.terms(identity, signs)
            self.shown.append(folded := self.folder.folded(vector))
            yield from (*lines, Line(*self.using(signs), " gives"))
            yield from summed(-self.mean(Expr("norm2", folded)), terms)
            surely = " with probability 1" if self.space.scope.sources(vector) else ""
            yield Line("No term on the right is negative, so ", EQUAL(folded, ZERO), f"{surely}.")
            self.folder.take_for_zero(vector)
            self.cited = True
        gaps = []
        for n, identity in enumerate(case.identities):
            (lines, terms), (words, gap) = self.terms(identity, signs), self.target(n)
            yield from (*lines, Line(*words), Line(*self.using(signs), " gives"), *summed(gap, terms))
            gaps.append(NOT_NEGATIVE(gap))
        if reasons := signs.lines():
            yield Line("No coefficient is negative, as its factors show:")
            yield from reasons
        yield Line("Hence ", *listed(gaps), "." if conditions else ", as claimed.")

    def preamble(self) -> Iterator[Line]:
        """The symbols and the rules of expectation that the cases turned out to use."""
        lemma, scope = self.lemma, self.folder.named_scope()
        used = names(*self.shown, *self.written)
        for spare in (d for d in scope.named(Role.DRAW) if d not in lemma.scope.roles and d in used):
            yield Line("Let ", symbol(spare), " be one more independent draw from the same law.")
        if partial := [p for p in parts(*self.shown) if p.op == "E" and p.args[1:]]:
            mean = Math("E(., @)", r"\mathbb{E}_{@}")(partial[0].args[1])
            yield Line("Write ", mean, " for the mean over ", partial[0].args[1], " alone.")
        if definitions := self.folder.definitions():
            yield Line("Write ", *listed([EQUAL(*pair) for pair in definitions]), ".")
        draws = [draw for draw in scope.named(Role.DRAW) if draw in (*used, *names(*lemma.parts))]
        rules = [_UNBIASED] * bool(draws) + [_ONE_LAW] * bool(draws[1:]) + [_COINS] * bool(scope.coins)
        if rules:
            yield Line(f"When we expand a mean, {'; '.join(rules)}.")
        for size in lemma.whole:
            rule = "has the mean of one copy, and the covariance of two averages over the same copies is "
            yield Line("An average of ", size, f" copies {rule}", 1 / size, " times that for one copy.")

    def lines(self) -> list[Line]:
        body: list[Line] = []
        for n, (conditions, case) in enumerate(self.cases, start=1):
            if conditions:
                body += [Line()] * (n > 1) + [Line(f"Case {n}: ", *listed([*map(_sides, conditions)]), ".")]
            body += self.case(conditions, case)
        return [*self.preamble(), *body]


def _difference(smaller: Expr, larger: Expr) -> Expr:
    """The larger minus each term of the smaller."""
    return total([larger, *(-term for term in (smaller.args if smaller.op == "+" else [smaller]))])


def proof_lines(certificate: LemmaCertificate) -> Iterator[Line]:
    lemma = certificate.lemma
    writer = _Writer(certificate)
    yield from writer.lines()
    if found := [sign for sign in lemma.signs if names(sign)]:
        yield Line("Finally, ", *listed(found), ":")
        yield from Signs(meaning_of(lemma), certificate.meaning, writer.own.letters).lines(restated=found)
    if lemma.recursion:
        t = writer.own.time
        how = ": apply the bound for one step at each state that is reached"
        past = ", and take the mean over the earlier steps" * writer.own.is_random
        yield Line("The bound after ", t, " steps follows by induction", how, past, ".")
