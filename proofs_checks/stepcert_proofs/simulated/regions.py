"""Each lemma's range of step sizes along one parameter, and a model whose one-step factor is known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from stepcert_numerics.models.base import Array
from stepcert_proofs.simulated.contractions import q_factors, sgd_factors
from stepcert_proofs.simulated.instances import REGRESSION, REGRESSION_CONSTANTS, TIED_MDP, WORST_LOSS
from stepcert_theory.formulas import formula


@dataclass(frozen=True)
class Region:
    title: str
    limit_names: tuple[str, str, str]  # as printed; the sharp one for that bound; that of any contraction
    parameter: str
    axis: str
    span: tuple[float, float]
    model: str
    constants: Mapping[str, float]  # those of the model
    factor_names: tuple[str, str]  # the paper's, and the model's own
    simulate: Callable[[float, tuple[int, ...]], Array]  # the factor in each replication, at a step and seed

    def limits(self, values: Array) -> list[Array]:
        known = {**self.constants, self.parameter: values}
        return [np.broadcast_to(formula(name)(**known), values.shape) for name in self.limit_names]

    def factors(self, etas: Array) -> list[Array]:
        return [formula(name)(eta=etas, **self.constants) for name in self.factor_names]


REGIONS = (
    Region(
        title="Lemma B.1, with m = L = 1 and d = 3",
        limit_names=("lemma-B.1/max-step", "lemma-B.1/sharp-max-step", "lemma-B.1/stable-step"),
        parameter="C",
        axis="growth of the noise, C",
        span=(0, 3),
        model="Gaussian regression, where C = 2",
        constants=REGRESSION_CONSTANTS,
        factor_names=("lemma-B.1/rate", "regression/rate"),
        simulate=partial(sgd_factors, REGRESSION),
    ),
    Region(
        title="Lemma B.2, with m = 1",
        limit_names=("lemma-B.2/max-step", "lemma-B.2/sharp-max-step", "lemma-B.2/stable-step"),
        parameter="L",
        axis="smoothness L",
        span=(1, 4),
        model="Sample curvatures ±L, where L = 2",
        constants=WORST_LOSS.constants,
        factor_names=("lemma-B.2/rate", "lemma-B.2/sharp-rate"),
        simulate=partial(sgd_factors, WORST_LOSS),
    ),
    Region(
        title="Lemma B.3",
        limit_names=("lemma-B.3/printed-max-step", "lemma-B.3/max-step", "lemma-B.3/stable-step"),
        parameter="gamma",
        axis="discount factor γ",
        span=(0, 0.75),
        model="Q-tables that differ by ±1, where γ = 1/2",
        constants={"gamma": TIED_MDP.gamma},
        factor_names=("lemma-B.3/rate", "lemma-B.3/sharp-rate"),
        simulate=partial(q_factors, TIED_MDP),
    ),
)
