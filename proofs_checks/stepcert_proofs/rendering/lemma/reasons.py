"""Why each fact of a proof holds, in the words of the field."""

from collections.abc import Sequence

from stepcert_proofs.language.expressions import Expr, symbol
from stepcert_proofs.language.lemma.assumptions import InClass, InSet, Minimum, Relation
from stepcert_proofs.language.lemma.premises import Premise
from stepcert_proofs.rendering.lemma.setting import SAMPLE
from stepcert_proofs.rendering.lemma.wording import Names
from stepcert_proofs.rendering.lines import Piece, listed

_NESTEROV = "Nesterov, Introductory Lectures on Convex Optimization, Theorem"
# The words before the subject, and a remark where the inequality is not the definition itself.
_WORDS = {
    "monotone gradients": ("convexity of", "used both ways and added"),
    "strongly monotone gradients": ("strong convexity of", "used both ways and added"),
    "smoothness": ("the descent lemma for", ""),
    "smoothness from below": ("the lower quadratic bound for the smooth", ""),
    "Lipschitz gradients": ("smoothness of", ""),
    "smooth convexity": ("convexity and smoothness of", f"{_NESTEROV} 2.1.5"),
    "two-sided curvature": ("the two bounds on the curvature of", f"{_NESTEROV} 2.1.12"),
    "interpolation": ("the interpolation inequality for", "Taylor, Hendrickx and Glineur 2017, Theorem 4"),
    "smoothness at the minimum": ("smoothness of", "a gradient step cannot end below the minimum"),
    "PL": ("the Polyak–Łojasiewicz condition on", ""),
    "the prox inequality": ("the optimality of the prox of", ""),
    "the prox equation": ("the optimality of the prox of", ""),
    "the resolvent equation": ("the definition of the resolvent of", ""),
    "the projection inequality": ("the optimality of the projection on", ""),
}
_OF_A_FUNCTION = {"cocoercivity": ("cocoercivity of the gradient of", f"{_NESTEROV} 2.1.5")}


def why(premise: Premise, points: Sequence[Expr], draw: Expr | None, own: Names) -> list[Piece]:
    """Follows "By". `draw` is that of the sample, if the fact is about one."""
    assumed = [a for a in premise.origins if isinstance(a, InClass | InSet | Minimum | Relation)]
    if premise.subject and premise.rule == "the prox inequality":  # it rests on the least curvature
        assumed += [a for a in own.lemma.classes(premise.subject, bool(draw)) if a.entry.lowest is not None]
    labels = " and ".join(dict.fromkeys(map(own.label, assumed)))
    at: list[Piece] = [" at ", *listed(points)] if points else []
    if premise.rule in ("minimum", "optimality"):
        return [f"the {'minimum' if premise.rule == 'minimum' else 'optimality condition'} {labels}", *at]
    classes = [a for a in assumed if isinstance(a, InClass)]
    if not premise.subject or (premise.rule not in _WORDS and any(not a.entry.averages for a in classes)):
        return [labels, *at]
    known = _WORDS | (_OF_A_FUNCTION if own.lemma.scope.roles[premise.subject] == "function" else {})
    words, remark = known.get(premise.rule, (f"{premise.rule} of", ""))
    subject = SAMPLE(symbol(premise.subject), draw) if draw else symbol(premise.subject)
    inherited = "the mean inherits it from the samples" * any(a.samples and not draw for a in classes)
    notes = "; ".join(filter(None, [labels.replace("(", "").replace(")", ""), inherited, remark]))
    if isinstance(premise.origins[0], Expr) and points:  # an implicit step, whose input comes last
        at = [" from ", points[-1]]
        at += [", compared with ", points[0]] if points[1:] else []
    return [f"{words} ", subject, *at, f" ({notes})" if notes else ""]
