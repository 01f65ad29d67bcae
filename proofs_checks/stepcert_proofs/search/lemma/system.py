"""The conditions on the multipliers, exactly: equations, and matrices that must be semidefinite."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq

from stepcert_proofs.kernel.lemma.coefficients import Coefficient, Combination, combined
from stepcert_proofs.search.lemma.goals import Column, Goals
from stepcert_proofs.search.lemma.gram import Gram, entry
from stepcert_proofs.search.lemma.program import Balanced, Forms, balanced
from stepcert_proofs.search.lemma.region import Region

type Affine = Combination[int]  # 0 is the constant, and k > 0 an unknown
type Matrix = Mapping[tuple[int, int], Affine]  # on and above the diagonal


@dataclass(frozen=True, eq=False)
class System:
    region: Region
    one: Coefficient
    equations: Sequence[Affine]
    blocks: Sequence[Matrix]
    signed: frozenset[int]
    values: Mapping[int, Affine]  # each unknown, in those that are still free

    @classmethod
    def of(cls, gram: Gram, goals: Goals, columns: Sequence[Column]) -> System:
        first, one = 1 + len(goals.unknowns), gram.space.one
        terms = [*goals.terms, *((first + k, c.goal, c.candidate.slack, -1) for k, c in enumerate(columns))]
        linear: dict[object, dict[int, Coefficient]] = {}
        quadratic: dict[tuple[int, int], dict[object, dict[int, Coefficient]]] = {}
        for column, goal, number, sign in terms:
            for atom, weight in gram.values(number).items():
                linear.setdefault((goal, atom), {})[column] = weight * sign
            for (a, b), weight in gram.entries(number).items():
                block = quadratic.setdefault((goal, gram.block[a]), {})
                block.setdefault(entry(a, b), {})[column] = weight * fmpq(sign, 1 if a is b else 2)
        constants = [linear.pop((goal, gram.space.constant), {}) for goal in range(goals.count)]
        blocks: list[Matrix] = [{(0, 0): constant} for constant in constants if constant]
        for block in quadratic.values():
            keys = sorted({key for pair in block for key in pair}, key=lambda atom: atom.number)  # type: ignore[attr-defined]
            blocks.append({(keys.index(a), keys.index(b)): form for (a, b), form in block.items()})  # type: ignore[misc,has-type]
        unknowns = range(1, first + len(columns))
        signed = frozenset(k for k in unknowns if k >= first or goals.signed[k - 1])
        return cls(gram.region, one, list(linear.values()), blocks, signed, {k: {k: one} for k in unknowns})

    @cached_property
    def free(self) -> list[int]:
        return [k for k, value in self.values.items() if k in value]

    @property
    def entries(self) -> Iterator[Affine]:
        return (form for block in self.blocks for form in block.values())

    def having(self, unknown: int, value: Affine) -> System:
        def put(form: Affine) -> Affine:
            if unknown not in form:
                return form
            rest = {k: weight for k, weight in form.items() if k != unknown}
            return combined([(None, rest), (form[unknown], value)])

        blocks = [{place: put(form) for place, form in block.items()} for block in self.blocks]
        values = {k: put(form) for k, form in self.values.items()}
        return System(self.region, self.one, list(map(put, self.equations)), blocks, self.signed, values)

    def _here(self, form: Affine) -> Affine:
        """Without the terms that are 0 in this region."""
        return {k: weight for k, weight in form.items() if not self.region.vanishes(weight)}

    def _forced(self) -> Iterator[Affine]:
        """The equations, and each row whose diagonal entry is 0."""
        yield from self.equations
        for block in self.blocks:
            zero = {i for place in block for i in place if not self._here(block.get((i, i), {}))}
            yield from (form for (i, j), form in block.items() if i in zero or j in zero)

    def requiring(self, equation: Affine) -> System | None:
        """Solved for one unknown; None if that divides by 0 somewhere."""
        usable = [k for k, weight in equation.items() if k and self.region.never_zero(weight.top)]
        options = usable or [k for k in equation if k]
        for k in sorted(options, key=lambda k: (len(equation[k].top), equation[k].top.total_degree(), -k)):
            value = {other: -weight / equation[k] for other, weight in equation.items() if other != k}
            if all(self.region.never_zero(weight.bottom) for weight in value.values()):
                return self.having(k, value)
        return None

    def settled(self) -> System | None:
        """With all that is forced solved for, where that divides by no 0; None if it cannot be met."""
        for equation in filter(None, map(self._here, self._forced())):
            if list(equation) == [0]:
                return None
            if solved := self.requiring(equation):
                return solved.settled()
        return self

    @cached_property
    def all_blocks(self) -> list[Matrix]:
        """With the signs of the unknowns that are solved for."""
        return [*self.blocks, *({(0, 0): self.values[k]} for k in sorted(self.signed) if k not in self.free)]

    def numeric(self) -> Balanced:
        """At all samples. Its unknowns are the free ones."""
        region, place = self.region, {k: n for n, k in enumerate([0, *self.free])}
        equations = np.zeros((len(region), len(place), len(self.equations)))
        for n, form in enumerate(self.equations):
            for k, weight in form.items():
                equations[:, place[k], n] = region(weight)
        blocks = []
        for block in self.all_blocks:
            size = 1 + max(j for _, j in block)
            blocks.append(matrices := np.zeros((len(region), len(place), size, size)))
            for (i, j), form in block.items():
                for k, weight in form.items():
                    matrices[:, place[k], i, j] = matrices[:, place[k], j, i] = region(weight)
        signed = np.array([k in self.signed for k in self.free], dtype=bool)
        finite = [np.nan_to_num(array, nan=1e30, posinf=1e30, neginf=-1e30) for array in (equations, *blocks)]
        return balanced(Forms(finite[0], finite[1:], signed))

    def worst_sample(self) -> int | None:
        """Once nothing is free: a sample at which a condition fails."""
        forms = self.numeric().forms
        faults = [np.abs(forms.equations).max(axis=(1, 2), initial=0)]
        for block in forms.blocks:
            lengths = np.sqrt(np.abs(block[:, 0].diagonal(axis1=1, axis2=2)))
            lengths[lengths == 0] = 1e-3
            faults.append(-np.linalg.eigvalsh(block[:, 0] / lengths[:, :, None] / lengths[:, None, :])[:, 0])
        worst = np.max(faults, axis=0)
        return int(worst.argmax()) if worst.max() > 1e-9 else None
