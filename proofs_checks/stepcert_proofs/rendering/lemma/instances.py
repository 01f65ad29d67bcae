"""An instance that breaks a lemma, in words."""

from stepcert_proofs.kernel.lemma.replay import Replay
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.rendering.counterexamples import Counterexample


def told(lemma: Lemma, replay: Replay) -> Counterexample:
    story = (str(replay.instance),)
    return Counterexample(
        replay.parameters, {}, story, "the smaller side", replay.actual, replay.claimed, False
    )
