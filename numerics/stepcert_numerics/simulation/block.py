"""One block of replications on its way through time."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial

import numpy as np
from numpy.typing import DTypeLike, NDArray

from stepcert_numerics import models
from stepcert_numerics.models.base import Array, Model
from stepcert_numerics.simulation import kernels
from stepcert_numerics.simulation.lanes import LANES
from stepcert_numerics.simulation.noise import NoiseStream, Seed
from stepcert_theory.errors import InputError

# Noise is drawn this many numbers at a time: enough that threads seldom meet at the GIL, few enough to cache.
_CHUNK = 2**18


def aligned(*shape: int, dtype: DTypeLike = np.float64) -> NDArray:  # type: ignore[type-arg]
    """An empty array that starts on a cache line, so that no SIMD load straddles two."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    raw = np.empty(size + 64, np.uint8)
    offset = -raw.__array_interface__["data"][0] % 64
    return raw[offset : offset + size].view(dtype).reshape(shape)


def _walking(walk: models.Walk | None, width: int) -> tuple[tuple[NDArray, ...], NDArray]:  # type: ignore[type-arg]
    """A walk and where each replication is on it. Independent draws get empty ones of the same types."""
    if walk is None:
        none = np.empty(0, np.int64)
        return (none, np.empty(0), none, none, none), none
    return tuple(walk), np.full(width, -1, np.int64)


def tuned_step(model: Model, runs: int, width: int) -> Callable[..., None]:
    """The kernel of `model`, with its parameters and scratch space filled in."""
    d = model.dimension
    scratch, row, fits = aligned(d, LANES), aligned(1, LANES), aligned(runs, LANES)
    match model:
        case models.LinearRegression() | models.LogisticRegression():
            root = np.empty((0, 0)) if model.design_root is None else model.design_root
            logistic = isinstance(model, models.LogisticRegression)
            law = (model.coefficients, root, getattr(model, "noise", 0.0), logistic)
            return partial(kernels.gaussian_regression, *law, scratch, fits)
        case models.TableRegression():
            U, u = (np.empty((0, 0)), scratch) if model.U is model.X else (model.U, aligned(d, LANES))
            table = (model.X, U, model.y, kernels.LOSS_CODES[model.loss], float(model.ridge))
            draws = (*model.choice, *_walking(model.walk, width))
            return partial(kernels.table_regression, *table, *draws, scratch, u, row, fits)
        case models.SampledLSA():
            sample = aligned(model.rows.shape[1], LANES)
            return partial(
                kernels.finite_sum, model.rows, *model.choice, *_walking(model.walk, width), sample, scratch
            )
        case models.GaussianLSA():
            matrices = np.concatenate([model.A[None], model.factors])
            return partial(kernels.gaussian_lsa, matrices, model.noise_root, model.optimum, scratch)
        case models.MDP():
            process = (model.rewards, model.noise, model.gamma, model.pinned, model.successors, *model.choice)
            best = aligned(model.states + 1, LANES)
            best[-1] = 0
            return partial(kernels.q_learning, *process, model.reward_shifts, best, aligned(2, LANES))
        case models.AsynchronousQ():
            moves = (model.pairs, model.landings, model.move_rewards, model.noise, model.gamma, model.pinned)
            return partial(kernels.asynchronous_q, *moves, *_walking(model.walk, width))
    raise InputError(
        f"cannot simulate a {type(model).__name__}; give one of stepcert's models, or a step function"
    )


class Block:
    """`width` replications of runs that share their noise. `starts` is run × coordinate × replication."""

    def __init__(
        self, model: Model, etas: Sequence[float], starts: Array, width: int, seed: Seed, number: int
    ) -> None:
        self.model, self.etas = model, np.array(etas, dtype=np.float64)
        self.states = aligned(len(etas), model.dimension, width)
        self.states[:] = starts
        self.stream = NoiseStream(seed, number)
        self.chunk = max(1, _CHUNK // (width * max(model.normals + model.uniforms, model.dimension)))
        self._normals = aligned(self.chunk, model.normals, width, dtype=np.float32)
        self._uniforms = aligned(self.chunk, model.uniforms, width)
        self._step = (
            self._own_step if isinstance(model, models.OwnStep) else tuned_step(model, len(etas), width)
        )

    def advance(self, steps: int, path: Array, first: int = 0) -> None:
        """Take `steps` steps. `path` (run × coordinate × step × replication) gets coordinates `first`..."""
        for at in range(0, steps, self.chunk):
            normals, uniforms = self._normals[: steps - at], self._uniforms[: steps - at]
            self.stream.fill(normals, uniforms)
            self._step(self.states, self.etas, normals, uniforms, path, first, at)

    def _own_step(
        self, states: Array, etas: Array, normals: Array, _: Array, path: Array, first: int, at: int
    ) -> None:
        model = self.model
        assert isinstance(model, models.OwnStep)
        rows, kept = [state.T for state in states], slice(first, first + path.shape[1])
        with np.errstate(over="ignore", invalid="ignore"):  # a run that diverges is reported as such
            for t, shocks in enumerate(normals.astype(np.float64), at):
                noise = model.sampler(self.stream.generator, states.shape[2]) if model.sampler else shocks.T
                for run, eta in enumerate(etas.tolist()):
                    own_noise = noise if run == len(rows) - 1 else deepcopy(noise)  # a step may write to it
                    rows[run] = model.step_rows(rows[run], own_noise, eta)
                    path[run, :, t] = rows[run].T[kept]
        states[:] = [row.T for row in rows]
