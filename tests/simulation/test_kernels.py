"""The tuned kernels against the plain steps, on the same noise."""

import numpy as np
import pytest

from stepcert_numerics.models import (
    MDP,
    FiniteSum,
    GaussianLSA,
    LinearRegression,
    LogisticRegression,
    Noise,
    OwnStep,
    SampledLSA,
    TableRegression,
    grid_world,
)
from stepcert_numerics.simulation.block import Block
from stepcert_numerics.simulation.noise import NoiseStream

rng = np.random.default_rng(0)
A, b, weights = np.eye(3) + 0.4 * rng.normal(size=(5, 3, 3)), rng.normal(size=(5, 3)), [1, 0, 3, 2, 7]
design = A[0] @ A[0].T
transitions, rewards = rng.dirichlet(np.ones(4), size=(4, 3)), rng.normal(size=(4, 3))

MODELS = {
    "sampled": SampledLSA(A, b, weights),
    "finite sum": FiniteSum(A, b, rng.normal(size=(5, 3)), weights),
    "gaussian": GaussianLSA(A[0], design, A[1:3] / 2, optimum=b[0]),
    "additive": GaussianLSA(A[0], design),
    "linear": LinearRegression(5),
    "linear with a design": LinearRegression(3, noise=0.3, design_covariance=design, coefficients=b[1]),
    "logistic": LogisticRegression(20),
    "saturated logistic": LogisticRegression(3, design_covariance=design, coefficients=[900, -5, 0]),
    "table": TableRegression(b, b[:, 0] ** 2, weights),
    "rank one": TableRegression(b, b[:, 0] ** 2, instruments=A[:, 0]),
    "grid": grid_world(),
    "slippery grid": grid_world(4, slip=0.2),
    "mdp": MDP(transitions, rewards, 0.8, noise=np.abs(rewards)),
    "bounded mdp": MDP(transitions, rewards, 0.8, noise=1, bounded=True, pinned={2: 5.0}),
    "own": OwnStep(lambda theta, z, eta: theta - eta * (np.sin(theta) + z), 3, 3),
}


@pytest.mark.parametrize("name", MODELS)
def test_kernel_takes_the_plain_step(name):
    model, etas, steps, width = MODELS[name], [0.05, 0.2], 25, 32
    starts = np.random.default_rng(1).normal(size=(2, model.dimension, width))
    path = np.empty((2, model.dimension, steps, width))
    Block(model, etas, starts, width, 7, 3).advance(steps, path)

    normals = np.empty((steps, model.normals, width), np.float32)
    uniforms = np.empty((steps, model.uniforms, width))
    NoiseStream(7, 3).fill(normals, uniforms)
    for lane in (0, 5, 15, 16, 31):
        for run, eta in enumerate(etas):
            theta = starts[run, :, lane]
            for t in range(steps):
                theta = model.step(theta, Noise(normals[t, :, lane].astype(float), uniforms[t, :, lane]), eta)
                np.testing.assert_allclose(path[run, :, t, lane], theta, rtol=1e-12, atol=1e-12)
