"""What a lemma says, in words."""

from stepcert_proofs.language.expressions import conjuncts
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.notation.printing import text
from stepcert_proofs.rendering.lines import Line


def statement_lines(lemma: Lemma) -> list[Line]:
    """The claim as it was stated. Where it leaves a potential or a rate open, `lemma` is its sketch."""
    return [
        *(Line(f"Assume: {line}.") for line in lemma.claim.assume),
        *(Line(f"Let {name} = {text(rule)}.") for name, rule in lemma.scope.steps.items()),
        Line(f"If {', '.join(map(text, conjuncts(lemma.hypotheses)))}, then"),
        *(Line(text(goal), indent=1) for goal in lemma.goals),
    ]


def certified_lines(lemma: Lemma) -> list[Line]:
    """The claim with what was found."""
    return [*statement_lines(lemma), *(Line(f'{key} = "{value}"') for key, value in lemma.found.items())]
