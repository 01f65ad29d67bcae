"""An instance that breaks a lemma, as a story that can be checked on paper."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from stepcert_proofs.kernel.lemma.algebra import same
from stepcert_proofs.kernel.lemma.growth import Growth, measure_of
from stepcert_proofs.kernel.lemma.replay import Replay, Values
from stepcert_proofs.language.exact import sign
from stepcert_proofs.language.expressions import ONE, Expr, number, symbol
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.notation.instances import as_json, written_numbers
from stepcert_proofs.notation.printing import text
from stepcert_proofs.rendering.counterexamples import Counterexample
from stepcert_proofs.rendering.lemma.neighbours import neighbours
from stepcert_proofs.rendering.lemma.numbers import polynomial, term, vector
from stepcert_proofs.rendering.lemma.objects import Objects, Pieces, joined
from stepcert_proofs.rendering.lines import EQUAL, NOT_NEGATIVE, Line, Math, Sentence, listed

_MOST_OUTCOMES = 12
_LONGEST_MEAN = 40  # characters


@dataclass(frozen=True)
class Story(Counterexample):
    """Its `story` is whole, from the parameters to the two sides."""

    def lines(self) -> list[str]:
        return list(self.story)


def _sentences(*groups: Iterable[Line]) -> tuple[str, ...]:
    return tuple(Sentence.of(line) for lines in groups for line in lines)


def _event(source: str, outcome: Any) -> Pieces:
    if source.startswith("coin "):
        return [f"{source} picks the {'first' if outcome else 'second'}"]
    if isinstance(outcome, int):
        return [EQUAL(symbol(source), number(outcome + 1))]
    pieces: Pieces = []
    for kind, share in outcome:
        amount: Pieces = [term(share)] if share < 1 else ["all"]
        pieces += [", ", f"outcome {','.join(str(n + 1) for n in kind)} in ", *amount]
    return [f"{source} has ", *pieces[1:], " of its draws"]


def _step(name: str, values: Values) -> Iterator[Line]:
    first = values[0][2]
    varying = [source for source, case in values[0][0].items() if any(o[source] != case for o, *_ in values)]
    if all(same(first, value) for *_, value in values):
        yield Line(EQUAL(symbol(name), vector(first)), indent=1)
        return
    for outcome, chance, value in values[:_MOST_OUTCOMES]:
        events = [piece for source in varying for piece in (" and ", *_event(source, outcome[source]))]
        found = EQUAL(symbol(name), vector(value))
        yield Line(found, " if ", *events[1:], " (probability ", term(chance), ")", indent=1)
    if values[_MOST_OUTCOMES:]:
        yield Line(f"and likewise at {len(values) - _MOST_OUTCOMES} more outcomes", indent=1)


def _sides(lemma: Lemma, replay: Replay) -> Line:
    left, right = lemma.goals[replay.goal].args
    actual, claimed = (
        polynomial([(value, ONE), *((pair[n], symbol(name)) for name, pair in replay.unknowns.items())])
        for n, value in enumerate((replay.actual, replay.claimed))
    )
    bound = claimed if text(right) == text(claimed) else EQUAL(right, claimed)
    found: Pieces = ["Then ", left, " is ", actual, ", but the claim allows at most ", bound]
    if text(left) == text(actual):
        found = ["Then ", right, " is ", claimed, ", but the claim needs at least ", actual]
    if replay.unknowns:
        signs: list[Math | Expr] = [NOT_NEGATIVE(symbol(name)) for name in replay.unknowns]
        found += [", which fails for all ", *listed(signs)]
    return Line(*found, ".")


def told(lemma: Lemma, replay: Replay) -> Counterexample:
    instance = replay.instance
    steps = [line for name, values in replay.steps.items() for line in _step(name, values)]
    story = _sentences(
        Objects(lemma, instance).lines(),
        [Line("All assumptions hold" + (", and the steps give:" if steps else ".")), *steps],
        [_sides(lemma, replay), *neighbours(lemma, instance)],
    )
    quantity = text(lemma.goals[replay.goal].args[0])
    return Story(replay.parameters, as_json(instance), story, quantity, replay.actual, replay.claimed, False)


def _growing(measure: Expr, growth: Growth) -> Iterator[Line]:
    path, factor = growth.trajectory, term(growth.factor)
    order = len(path.polynomial) - 1
    shown = [term(mean) for mean in path.means[: order + 2] if len(str(mean)) <= _LONGEST_MEAN]
    if len(shown) == len(path.means[: order + 2]):
        yield Line("From there, the mean of ", measure, " along the run begins ", *listed([*shown]), ".")
    else:
        yield Line("From there, follow the mean of ", measure, " along the run.")
    if order == 1 and not sign(growth.factor + path.polynomial[1]):
        yield Line("Each step multiplies it by exactly ", factor, ".")
        return
    r = symbol("r")
    powers = [r ** (order - n) if n < order else ONE for n in range(order + 1)]
    written: Pieces = [f" of degree {order}"]
    if all(len(str(c)) <= _LONGEST_MEAN for c in path.polynomial):
        written = [" ", polynomial(zip(path.polynomial, powers, strict=True))]
    yield Line(
        "Its shortest linear recurrence has a polynomial",
        *written,
        ", which is not positive at ",
        factor,
        ".",
    )
    yield Line("So in the long run each step multiplies it by at least ", factor, ".")


def told_growth(lemma: Lemma, growth: Growth, contracts: bool = False) -> Counterexample:
    """With `contracts`, the claim is that some rate below 1 holds."""
    path, measure = growth.trajectory, measure_of(lemma.recursion)  # type: ignore[arg-type]
    limit = 1 if contracts else path.rate
    ending: list[Pieces] = []
    if growth.rules_out_contraction if contracts else growth.breaks_the_claim:
        ending.append(["contracts"] if contracts else ["has the rate ", term(limit)])
    elif growth.bounds_the_rate:
        ending.append(["has a smaller rate"])
    story = _sentences(
        Objects(lemma, growth.instance).lines(),
        [Line("All assumptions hold at each step."), *_growing(measure, growth)],
        [Line("So no potential that is at least ", measure, " ", *joined(ending), ".")] if ending else [],
        neighbours(lemma, growth.instance),
    )
    data = as_json(growth.instance) | {"factor": written_numbers(growth.factor)}
    quantity = f"the factor by which a step multiplies the mean of {text(measure)}"
    return Story(growth.parameters, data, story, quantity, growth.factor, limit, contracts)
