"""The two ways in: the paper's tables, and a study of one's own."""

import re
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stepcert_numerics.arrays import checked_array, choice
from stepcert_numerics.chains import SAMPLINGS
from stepcert_numerics.experiments.results import Results
from stepcert_numerics.experiments.running import Progress, run
from stepcert_numerics.experiments.settings import PAPER, Setting
from stepcert_numerics.experiments.trials import path_bytes
from stepcert_numerics.intervals import critical_value
from stepcert_numerics.models import (
    MDP,
    AsynchronousQ,
    LinearRegression,
    LogisticRegression,
    Model,
    OwnStep,
    grid_world,
)
from stepcert_numerics.models.own import NoiseFunction, StepFunction
from stepcert_numerics.simulation import open_executor
from stepcert_numerics.simulation.executors import cores
from stepcert_numerics.simulation.runs import checked_eta
from stepcert_theory.errors import InputError, checked_count

FEWEST_STEPS, MOST_STEPS = 4, 10**7
MOST_REPLICATIONS = 10**9
MOST_VALUES = 100  # of eta, and of n
_PATHS_BYTES = 3 * 2**30  # very long runs get fewer threads by default, so that their paths fit in this

TableName = int | str
_TABLE_OF_MODEL = {"linear": 4, "logistic": 6, "grid": 8, "gridworld": 8}


def reproduce(
    *tables: TableName | Iterable[TableName],
    replications: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    out: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Results:
    """Recompute some of Tables 4 to 9, by default all, at the paper's numbers of replications.

    Blocks run on `workers` threads, on the Dask cluster of `scheduler`, or on any `executor`; one seed
    gives the same numbers on each. The folder `out` gets CSV, LaTeX and figures, and lets an interrupted
    run resume. `progress` is called with the share of the work that is done.
    """
    names = [name for given in tables for name in _listed(given)]
    chosen = [PAPER[number] for number in sorted({table_number(name) for name in names} or PAPER)]
    settings = [_replicated(setting, replications) for setting in chosen]
    return _started(settings, seed, workers, scheduler, executor, out, progress)


def study(
    model: TableName | Model | StepFunction = "linear",
    *,
    d: int | None = None,
    eta: float | Iterable[float] | None = None,
    n: int | Iterable[int] | None = None,
    noise: float | NoiseFunction | None = None,
    start: ArrayLike | None = None,
    optimum: ArrayLike | None = None,
    sampling: str = "independent",
    policy: ArrayLike | None = None,
    restart: ArrayLike | None = None,
    coordinate: int = 0,
    level: float = 0.95,
    replications: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    out: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Results:
    """Coverage and length of the three intervals, for one `coordinate`, at each `eta` and `n`.

    `model` is "linear", "logistic", "grid" or the number of a table, whose settings fill in what is not
    given; or a model such as an `MDP`; or a function `step(theta, noise, eta)` that returns the next theta.
    There theta has a row for each replication, and so has the noise: `noise` standard normal numbers
    (d by default), or whatever `noise(generator, rows)` draws. The other arguments are as in `reproduce`.

    For an MDP, `sampling="markov"` runs asynchronous Q-learning along one trajectory. Its `policy` is state ×
    action, uniform by default, and its episodes begin again at `restart`, a state or a law.
    """
    if not callable(model) and optimum is not None:
        raise InputError("optimum belongs with a step function; this model has its own")
    if callable(model):
        base = _own_setting(model, d, noise, start, optimum)
    elif isinstance(model, Model):
        if d is not None or noise is not None:
            raise InputError("this model has its own d and noise; set them where it is made")
        title = (
            f"{model.states} states, {model.actions} actions"
            if isinstance(model, MDP)
            else f"d = {model.dimension}"
        )
        base = replace(
            PAPER[8 if isinstance(model, MDP) else 4], model=model, title=f"{type(model).__name__}, {title}"
        )
    else:
        base = _varied(model, d, noise)
    if choice("sampling", sampling, SAMPLINGS) == "markov":
        base = _along_a_trajectory(base, policy, restart, coordinate)
    elif policy is not None or restart is not None:
        raise InputError('a policy and a restart are for a trajectory; add sampling="markov"')
    dimension, scaling_critical = base.model.dimension, critical_value(level)
    if start is not None:
        start = np.full(dimension, start) if np.isscalar(start) else np.ravel(start)
    setting = replace(
        _replicated(base, replications),
        etas=tuple(sorted({checked_eta(value) for value in _values("eta", eta, base.etas)})),
        ns=tuple(sorted({checked_count("n", x, FEWEST_STEPS, MOST_STEPS) for x in _values("n", n, base.ns)})),
        start=None if start is None else checked_array("start", start, dimension),
        coordinate=checked_count("coordinate", coordinate, 0, dimension - 1),
        level=float(level),
        scaling_critical=scaling_critical,
        normal_critical=NormalDist().inv_cdf((1 + level) / 2),
        table=None,
        omitted_etas=(),
    )
    if isinstance(setting.model, OwnStep):
        setting.model.require_separate_rows(setting.first_iterate, setting.etas[0])
    return _started([setting], seed, workers, scheduler, executor, out, progress)


def table_number(name: object) -> int:
    found = re.fullmatch(r"(?:table)?[ _-]?(\d)", str(name).strip().lower())
    if not found or int(found[1]) not in PAPER:
        raise InputError(
            f"there is no table {str(name)[:40]!r}; choose from 4 and 5 (linear regression), "
            "6 and 7 (logistic regression), 8 and 9 (Q-learning, with Figures 1 to 3)"
        )
    return int(found[1])


def _listed(given: Any) -> list[Any]:
    return list(given) if np.iterable(given) and not isinstance(given, str) else [given]


def _values(name: str, given: object, default: Iterable[float]) -> list[Any]:
    values = _listed(default if given is None else given)
    checked_count(f"the number of values of {name}", len(values), most=MOST_VALUES)
    return values


def _replicated(setting: Setting, replications: int | None) -> Setting:
    if replications is None:
        return setting
    return replace(setting, replications=checked_count("replications", replications, 2, MOST_REPLICATIONS))


def _varied(name: TableName, d: int | None, noise: object) -> Setting:
    word = re.sub(r"[ _-]", "", str(name).lower())
    if word not in _TABLE_OF_MODEL and not word.removeprefix("table").isdigit():
        raise InputError(
            f"there is no model {str(name)[:40]!r}; choose linear, logistic or grid, "
            "or give an MDP, which read_mdp makes from a file"
        )
    base = PAPER[_TABLE_OF_MODEL.get(word) or table_number(name)]
    sigma = None if noise is None else float(checked_array("noise", noise))
    if isinstance(base.model, MDP):
        if d is not None:
            raise InputError("the grid world has no d; for another size, give an MDP of your own")
        sigma = float(base.model.noise.max()) if sigma is None else sigma
        return replace(base, model=grid_world(sigma), title=f"Q-learning in the grid world, σ = {sigma:g}")
    d = base.model.dimension if d is None else d
    if isinstance(base.model, LogisticRegression):
        if sigma is not None:
            raise InputError(
                "logistic regression has no noise level, since its labels are 0 or 1; leave it out"
            )
        return replace(base, model=LogisticRegression(d), title=f"Logistic regression, d = {d}")
    model = LinearRegression(d, noise=1 if sigma is None else sigma)
    return replace(base, model=model, title=f"Linear regression, d = {d}, σ = {model.noise:g}")


def _along_a_trajectory(
    base: Setting, policy: ArrayLike | None, restart: ArrayLike | None, coordinate: int
) -> Setting:
    """By default the runs are longer, so that each entry gets about as many updates."""
    if not isinstance(base.model, MDP):
        raise InputError("markov sampling is for Q-learning; choose the grid, or an MDP of your own")
    model = AsynchronousQ(base.model, policy, restart)
    if not model.visits[checked_count("coordinate", coordinate, 0, model.dimension - 1)]:
        raise InputError(
            f"in the long run the trajectory never updates coordinate {coordinate}, which is of state "
            f"{coordinate // base.model.actions}; report another, such as {model.visits.argmax()}"
        )
    ns = tuple(n * min(int(np.count_nonzero(model.visits)), 200) for n in base.ns)
    return replace(base, model=model, ns=ns, title=f"{base.title}, along a trajectory")


def _own_setting(
    step: StepFunction,
    d: int | None,
    noise: float | NoiseFunction | None,
    start: ArrayLike | None,
    optimum: ArrayLike | None,
) -> Setting:
    if d is None:
        sizes = [np.size(point) for point in (start, optimum) if point is not None]
        if not sizes:
            raise InputError("a step function needs its dimension; give d, start or optimum")
        d = max(sizes)
    if optimum is not None and np.isscalar(optimum):
        optimum = np.full(checked_count("d", d), optimum)
    model = OwnStep(step, d, d if noise is None else noise, optimum)  # type: ignore[arg-type]
    return replace(PAPER[4], model=model, title=f"{getattr(step, '__name__', 'step')}, d = {d}")


def _started(
    settings: list[Setting],
    seed: int,
    workers: int | None,
    scheduler: str | None,
    executor: Executor | None,
    out: str | PathLike[str] | None,
    progress: Progress | None,
) -> Results:
    seed = checked_count("the seed", seed, 0)
    if executor is not None and (workers is not None or scheduler is not None):
        raise InputError("an executor brings its own workers; leave out workers and scheduler")
    if workers is None and scheduler is None:
        workers = max(1, min(cores(), _PATHS_BYTES // max(map(path_bytes, settings))))
    with open_executor(workers, scheduler) if executor is None else nullcontext(executor) as pool:
        return run(settings, seed, pool, None if out is None else Path(out), progress)
