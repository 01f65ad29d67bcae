"""Which assumption, near to those of the lemma, would keep an instance out."""

from collections.abc import Iterator
from dataclasses import replace

from stepcert_proofs.kernel.checker import InvalidCertificateError
from stepcert_proofs.kernel.lemma.fields import Field, Interpolated, Piecewise
from stepcert_proofs.kernel.lemma.instance import Instance
from stepcert_proofs.kernel.lemma.replay import curvatures
from stepcert_proofs.kernel.lemma.running import Run
from stepcert_proofs.language.exact import sign
from stepcert_proofs.language.expressions import symbol
from stepcert_proofs.language.lemma.assumptions import InClass
from stepcert_proofs.language.lemma.scope import Role
from stepcert_proofs.language.lemma.statement import Lemma
from stepcert_proofs.notation.printing import text
from stepcert_proofs.rendering.lines import Line
from stepcert_theory.classes import CLASSES


def _candidates(lemma: Lemma, subject: str) -> Iterator[InClass]:
    """Convexity first, then what the mean has for each sample, and then what stops an operator turning."""
    is_function = lemma.scope.roles[subject] == Role.FUNCTION
    plain = CLASSES["function"]["convex"] if is_function else CLASSES["operator"]["monotone"]
    assumed = [a for a in lemma.classes(subject, samples=False) if a.entry.lowest]
    if assumed:
        yield from (InClass(subject, samples, plain, None) for samples in (False, True))
    yield from (replace(a, samples=True) for a in sorted(assumed, key=lambda a: not a.entry.highest))
    yield from (
        replace(a, entry=CLASSES["operator"]["cocoercive"]) for a in assumed if a.entry.name == "lipschitz"
    )


def _is_outside(run: Run, field: Field, member: InClass) -> bool:
    """Of a field that is given at some points, only those points can show it."""
    low, high = curvatures(run, member)
    if not isinstance(field, Interpolated):
        return not field.has_curvature(low, high)
    try:
        is_function = run.scope.roles[member.subject] == Role.FUNCTION
        Interpolated(low, high, field.known).check(run.instance.dimension, is_function)
    except InvalidCertificateError:
        return True
    return False


def _remarks(run: Run, subject: str) -> Iterator[Line]:
    samples, mean = run.instance.samples[subject], run.field(subject)
    for member in _candidates(run.lemma, subject):
        each = member.samples and len(samples) > 1
        outside = [
            n for n, field in enumerate(samples if each else [mean]) if _is_outside(run, field, member)
        ]
        if outside:
            name = member.entry.name + (f"({text(member.constant)})" if member.constant else "")
            line = f"{'each sample of ' * member.samples}{subject} is {name}"
            who = f"sample {outside[0] + 1} of " * each
            yield Line(f"Here {who}", symbol(subject), f' is not {name}, so "{line}" would rule this out.')
    if isinstance(mean, Piecewise) and any(sign(right - left) for left, right in mean.limits()):
        fault, name = (
            ("a kink", "smooth") if run.scope.roles[subject] == Role.FUNCTION else ("a jump", "lipschitz")
        )
        yield Line("Here ", symbol(subject), f" has {fault}, so assuming it {name} would rule this out.")


def neighbours(lemma: Lemma, instance: Instance) -> list[Line]:
    """At most one remark for each function and operator."""
    run = Run(lemma, instance)
    return [line for subject in instance.samples if (line := next(_remarks(run, subject), None))]
