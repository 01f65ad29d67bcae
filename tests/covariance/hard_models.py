"""Random samples (A, b, weights) of the kinds that break solvers. In each, b depends on A."""

import numpy as np


def _rotation(rng, d):
    return np.linalg.qr(rng.normal(size=(d, d)))[0]


def _around(rng, mean, noise=0.3, pattern=1):
    d = len(mean)
    factors = noise * rng.normal(size=(2, d, d)) / d**0.5 * pattern
    A = mean + np.concatenate([factors, -factors])
    b = (A - mean) @ rng.normal(size=d) + rng.normal(size=(4, d))
    return A, b, np.tile(rng.integers(1, 4, 2), 2).astype(float)


def _jordan(d):
    return np.eye(d) + np.diag(np.arange(1, d) % 4 != 0, 1)


def generic(rng, d):
    return _around(rng, 1.5 * np.eye(d) + 0.5 * rng.normal(size=(d, d)) / d**0.5)


def non_normal(rng, d):
    Q, triangle = _rotation(rng, d), np.triu(rng.normal(size=(d, d)), 1) * 5 / d**0.7
    return _around(rng, Q @ (np.diag(rng.uniform(0.5, 2, d)) + triangle) @ Q.T, 0.05)


def defective(rng, d):
    Q = _rotation(rng, d)
    return _around(rng, Q @ _jordan(d) @ Q.T)


def triangular(rng, d):
    return _around(rng, _jordan(d), pattern=np.triu(np.ones((d, d))))


def faint_noise(rng, d):
    Q = _rotation(rng, d)
    return _around(rng, Q @ _jordan(d) @ Q.T, 1e-4)


def loud_noise(rng, d):
    return _around(rng, np.diag(rng.uniform(0.5, 2, d)), 30)


def badly_scaled(rng, d):
    A, b, weights = generic(rng, d)
    units = 10 ** rng.uniform(-6, 6, d)
    return A * units[:, None] / units, b * units, weights


def stiff(rng, d):
    A, b, weights = generic(rng, d)
    rates = np.logspace(0, -6, d)
    return A * rates[:, None], b * rates, weights


def oscillating(rng, d):
    G = rng.normal(size=(d, d))
    return _around(rng, 1e-3 * np.eye(d) + (G - G.T) / d**0.5, 0.1)


def raw_table(rng, d):
    X = (rng.normal(size=(d + 4, d)) + 1) * 10 ** rng.uniform(-2, 2, d)
    y = X @ rng.normal(size=d) + rng.normal(size=d + 4) * X[:, 0]
    return X[:, :, None] * X[:, None], X * y[:, None], np.ones(d + 4)


def random_gain(rng, d):
    """Ξ is a multiple of A, so that many modes are about to grow at the limit."""
    mean = defective(rng, d)[0][0]
    return np.array([0.1 * mean, 1.9 * mean]), rng.normal(size=(2, d)), np.ones(2)


def one_coordinate_a_step(rng, d):
    root = rng.normal(size=(d, 2 * d))
    A = np.eye(d)[:, :, None] * (root @ root.T / (2 * d))
    return np.concatenate([A, A]), np.tile(np.eye(d), (2, 1)) * rng.normal(size=(2 * d, 1)), np.ones(2 * d)


def long_jordan_block(rng, d):
    return _around(rng, np.eye(d) + np.eye(d, k=1), 0.05)


KINDS = [
    generic,
    non_normal,
    defective,
    triangular,
    faint_noise,
    loud_noise,
    badly_scaled,
    stiff,
    oscillating,
    raw_table,
    random_gain,
    one_coordinate_a_step,
    long_jordan_block,
]
