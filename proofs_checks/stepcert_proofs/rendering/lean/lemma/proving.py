"""From the certificate of a lemma to the Lean proof of its theorem.

Each identity goes to the checker in `Identities.lean` as it stands. Nothing is checked on the way.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from textwrap import indent

from stepcert_proofs.kernel.context import Implication
from stepcert_proofs.kernel.defined import definedness, requirements
from stepcert_proofs.kernel.lemma.certificate import LemmaCertificate
from stepcert_proofs.kernel.lemma.checker import case_implication, meaning_of, terms_of
from stepcert_proofs.kernel.lemma.proofs import Case, Proof, Split
from stepcert_proofs.kernel.proofs import Arguments
from stepcert_proofs.language.expressions import (
    ONE,
    ZERO,
    Expr,
    conjuncts,
    number,
    parts,
    replaced,
    symbol,
)
from stepcert_proofs.language.lemma.premises import premises
from stepcert_proofs.rendering.lean import sources
from stepcert_proofs.rendering.lean.lemma.encoding import Encoder
from stepcert_proofs.rendering.lean.lemma.scalars import Known, Signs, parts_of
from stepcert_proofs.rendering.lean.lemma.statement import LemmaTheorem
from stepcert_proofs.rendering.lean.lemma.terms import Terms
from stepcert_proofs.rendering.lean.running import Theorem
from stepcert_proofs.rendering.lean.statements import conditions, tupled
from stepcert_proofs.rendering.lean.syntax import (
    conjoined,
    identifier,
    listed,
    mathematics,
    numbered,
    projections,
)

_NO_DRAWS = ("have independent := certain_draws (K := K)", "let moments := certain_moments (K := K) (V := V)")


def lemma_theorem(certificate: LemmaCertificate) -> Theorem:
    proof = _Proof(certificate)
    tactics = "\n".join(proof.tactics())
    return Theorem(proof.theorem.text, indent(tactics, "  ") + "\n", proof.preparation(), sources.FOR_LEMMAS)


def _indented(lines: Sequence[str]) -> list[str]:
    return [indent(line, "  ") for line in lines]


def _each(proofs: Sequence[str]) -> str:
    return reduce(lambda others, first: f"(and_others {first} {others})", reversed(proofs), "nofun")


class _Proof:
    def __init__(self, certificate: LemmaCertificate) -> None:
        self.certificate, self.lemma = certificate, certificate.lemma
        self.theorem, self.premises = LemmaTheorem(self.lemma), premises(self.lemma)
        self.encoder, self.signs = Encoder(self.theorem), Signs()
        self.case_definitions: list[str] = []
        stated = conditions(self.lemma).items()
        self.known: Known = {part: p for name, c in stated for part, p in parts_of(c, name).items()}
        self.fixed = [part for part in self.known if part.op == "==" and part.args[0].op == "symbol"]
        self.sign_steps: list[str] = []
        needed = set(requirements(*self.lemma.parts, *self.fixed))
        defined = zip(
            definedness(self.lemma.variables, *terms_of(self.lemma)), certificate.defined, strict=True
        )
        for implication, arguments in defined:
            if needed & set(implication.goals) - set(self.known) and set(
                conjuncts(implication.hypotheses)
            ) <= set(self.known):
                self._show(implication, arguments)
        self._show(meaning_of(self.lemma), certificate.meaning)

    def _show(self, implication: Implication, arguments: Arguments) -> None:
        steps, self.known = self.signs.shown(implication, arguments, self.known)
        self.sign_steps += steps

    def preparation(self) -> str:
        """Call it after `tactics`."""
        encoder = self.encoder
        points, sizes = listed(encoder.respelt_points()), listed(map(encoder.term, self.lemma.whole))
        divisors = listed(map(encoder.term, [*encoder.divisors, *self.lemma.whole]))
        definitions = (
            *self.signs.definitions,
            *encoder.definitions,
            f"noncomputable def certificate.points : List Vec := {points}",
            f"def certificate.sizes : List Term := {sizes}",
            f"def certificate.divisors : List Term := {divisors}",
            *self.case_definitions,
        )
        return "".join(f"{definition}\n\n" for definition in definitions)

    def tactics(self) -> Iterator[str]:
        theorem, signs = self.theorem, [self.known[sign] for sign in self.lemma.signs]
        yield from [f"intro {' '.join(theorem.opening)}"] * bool(theorem.opening)
        yield from self.sign_steps
        yield from () if theorem.signature.draws else _NO_DRAWS
        if not theorem.recursion:
            yield from [f"refine {conjoined([*signs, '?_'])}"] * bool(signs)
            yield from self._one_step()
            return
        goals = ["E[ξ ∼ chance, potential (step s ξ)] ≤ rate * potential s + offset"]
        goals += ["measure s ≤ potential s"] * bool(theorem.recursion.measure)
        yield f"have single : ∀ s, {' ∧ '.join(goals)} := by"
        yield from _indented(
            [f"intro {tupled([*map(identifier, theorem.recursion.following)])}", *self._one_step()]
        )
        each = [f"(fun s => {proof})" for proof in projections("(single s)", len(goals))]
        law = "independent.toIsLaw"
        for chance in (theorem.signature.chances[coin] for coin in reversed(theorem.coins)):
            low, high = (self.known[Expr("<=", *sides)] for sides in ((ZERO, chance), (chance, ONE)))
            law = f"({law}.withCoin {low} {high})"
        below = each[1] if each[1:] else "(fun _ => le_refl _)"
        yield f"exact {conjoined([*signs, *each, f'{law}.unroll {below} {each[0]}'])}"

    def _goals(self) -> list[tuple[Expr, ...]]:
        """The two sides of each, as the theorem has them."""
        recursion, encoder = self.theorem.recursion, self.encoder
        if not recursion:
            return [encoder.plain(goal).args for goal in self.lemma.goals]
        potential = self.theorem.potential
        following = {symbol(state): new for state, new in recursion.following.items()}
        after = encoder.mean(replaced(potential, following), self.theorem.coins, drawn=True)
        # Lean's sum has the offset as its last term, whatever its sign.
        bound = Expr("+", Expr("*", recursion.rate, potential), Expr("+", recursion.offset))
        measured = [(recursion.measure, potential)] if recursion.measure else []
        return [(after, encoder.plain(bound)), *(tuple(map(encoder.plain, sides)) for sides in measured)]

    def _one_step(self) -> list[str]:
        cases, sizes = list(self._cases(self.certificate.proof, (), self.known)), ".nil"
        for batch in reversed(self.lemma.whole):
            some = self.known.get(Expr("<=", ONE, batch), f"(show (1 : K) ≤ {mathematics(batch)} by grind)")
            size = self.theorem.signature.size(batch)
            sizes = f"(.cons {size} {size}_is {some} {sizes})"
        return [f"let model : Model _ moments certificate.sizes := {self.encoder.model(sizes)}", *cases]

    def _cases(self, proof: Proof, taken: tuple[Expr, ...], known: Known) -> Iterator[str]:
        if isinstance(proof, Case):
            yield from self._case(proof, taken, known)
            return
        assert isinstance(proof, Split)
        side = numbered("side", len(taken) + 1)
        yield f"obtain {side} | {side} := sign_cases ({mathematics(proof.on)} : K)"
        branches = {Expr("<=", ZERO, proof.on): proof.nonnegative, Expr("<", proof.on, ZERO): proof.negative}
        for condition, branch in branches.items():
            first, *others = self._cases(branch, (*taken, condition), {**known, condition: side})
            yield from (f"· {first}", *_indented(others))

    def _case(self, case: Case, taken: tuple[Expr, ...], known: Known) -> Iterator[str]:
        implication = case_implication(self.lemma, self.premises, taken, case)
        steps, known = self.signs.shown(implication, case.signs, known)
        scalars = numbered("certificate.scalars", len(self.case_definitions) + 1)
        hold = self._scalars(scalars, implication.goals, known)
        yield from (*steps, f"have scalars : {scalars}.Hold model.values := {hold}")
        vanishing = [(Expr("norm2", self.encoder.plain(vector)), ZERO) for vector, _ in case.vanishing]
        targets = [*vanishing, *self._goals()]
        identities = [*(identity for _, identity in case.vanishing), *case.identities]
        shown = [numbered("shown", n + 1) for n in range(len(targets))]
        for name, (low, high), identity in zip(shown, targets, identities, strict=True):
            goal = f"(.sub {self.encoder.number(high)} {self.encoder.number(low)})"
            proofs = Terms(self.encoder, self.premises, known)(identity)
            terms = {numbered("term", n): proof for n, proof in enumerate(proofs, start=1)}
            yield from (f"have {term} := {proof}" for term, proof in terms.items())
            yield f"have {name} := Model.identity (s := {scalars}) model scalars certificate.points {goal}"
            yield f"  {reduce('(model.both {} {})'.format, terms)} (by decide +kernel)"
        goals = [f"model.conclude {name} (fun _ => rfl) (fun _ => rfl)" for name in shown[len(vanishing) :]]
        yield f"exact {conjoined(goals)}"

    def _scalars(self, name: str, goals: Sequence[Expr], known: Known) -> str:
        """Defines what the identities of a case may divide by and may take for 0, and returns the proof."""
        term = self.encoder.term
        # A value may hold a parameter that is fixed before it, or after it.
        equations = [e for e in (*self.fixed, *self.fixed[-2::-1]) if e.args[0] not in parts(e.args[1])]
        fixed = [(f"({term(e.args[0])}, {term(e.args[1])})", known[e]) for e in equations]
        nonzero = [(term(size), f"(model.sizes.nonzero {n})") for n, size in enumerate(self.lemma.whole)]
        for condition, proof in known.items():
            left, right = condition.args[0], condition.args[-1]
            if condition.op == "<" and left == ZERO and right.op == "^" and right.args[1] == number(2):
                nonzero.append((term(right.args[0]), f"(nonzero_of_square {proof})"))
        for divisor in (part.args[1] for part in parts(*self.lemma.parts, *self.fixed) if part.op == "/"):
            if divisor.value.denominator > 1:
                nonzero.append((term(divisor), f"(show ({mathematics(divisor)} : K) ≠ 0 by grind)"))
        rests = (goal for goal in goals if goal.op == "<=" and goal.args[1] == ZERO)
        zeros = [
            (term(g.args[0]), f"(le_antisymm {known[g]} {known[Expr('<=', ZERO, g.args[0])]})") for g in rests
        ]
        lists = ", ".join(listed(entry for entry, _ in pairs) for pairs in (nonzero, zeros, fixed))
        self.case_definitions.append(
            f"def {name} : Scalars := ⟨certificate.sizes, certificate.divisors, {lists}⟩"
        )
        return conjoined([_each([proof for _, proof in pairs]) for pairs in (nonzero, zeros, fixed)])
