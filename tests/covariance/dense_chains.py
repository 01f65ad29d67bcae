"""Chains of many kinds, and their moments from dense Kronecker products, sharing nothing with stepcert."""

import numpy as np

KINDS = ("dense", "sparse", "sticky", "periodic", "cycle", "nearly reducible", "ring")


def chain(kind, k, rng):
    weights, states, shift = rng.random((k, k)) + 0.05, np.arange(k), np.roll(np.eye(k), 1, axis=1)
    P = {
        "dense": weights,
        "sparse": weights * (rng.random((k, k)) < 3 / k) + shift / 4,
        "sticky": weights + 300 * k * np.eye(k),
        "periodic": weights * ((states[:, None] + 1 - states) % 3 == 0),
        "cycle": shift,
        "nearly reducible": weights * np.where(states[:, None] % 2 == states % 2, 1, 1e-6),
        "ring": weights * (shift + shift.T + np.eye(k)),
    }[kind]
    return P / P.sum(axis=1, keepdims=True)


def samples(k, d, rng):
    return np.eye(d) + 0.7 * rng.normal(size=(k, d, d)) / d**0.5, rng.normal(size=(k, d))


def td_samples(P, rewards, gamma, features):
    """The same method, as a chain whose states are the transitions."""
    s, t = np.nonzero(P)
    A = features[s, :, None] * (features[s] - gamma * features[t])[:, None]
    return A, features[s] * rewards[s, t, None], (t[:, None] == s) * P[s, t]


def _mixed(P, blocks):
    k, n, _ = blocks.shape
    return np.einsum("ij,iab->jaib", P, blocks).reshape(k * n, k * n)


def _law(P):
    return np.linalg.solve(np.eye(len(P)) - P.T + 1, np.ones(len(P)))


def radius(A, P, eta):
    steps = np.eye(A.shape[1]) - eta * A
    return abs(np.linalg.eigvals(_mixed(P, np.array([np.kron(M, M) for M in steps])))).max()


def stationary(A, b, P, eta, lag=3):
    """The mean, Λ, Σ and cov(θ₀, θ_lag)."""
    (k, d), pi = b.shape, _law(P)
    M = np.eye(d) - eta * A
    first, second = _mixed(P, M), _mixed(P, np.array([np.kron(one, one) for one in M]))
    m = np.linalg.solve(np.eye(k * d) - first, (P.T @ (eta * pi[:, None] * b)).ravel()).reshape(k, d)
    mean = m.sum(axis=0)
    m, w = m - np.outer(pi, mean), eta * (b - A @ mean)
    cross = np.matvec(M, m)[:, :, None] * w[:, None]
    added = cross + cross.mT + pi[:, None, None] * w[:, :, None] * w[:, None]
    S = np.linalg.solve(np.eye(k * d * d) - second, (P.T @ added.reshape(k, -1)).ravel()).reshape(k * d, d)

    def pushed(h):
        return (P.T @ (w[:, :, None] * h[:, None]).reshape(k, -1)).reshape(k * d, d)

    def total(C):
        return C.reshape(k, d, d).sum(axis=0)

    sums = total(
        np.linalg.solve(np.eye(k * d) - first, S + pushed(np.linalg.solve(np.eye(k) - P.T + pi[:, None], m)))
    )
    C, h = S, m
    for _ in range(lag):
        C, h = first @ C + pushed(h), P.T @ h
    return mean, total(S), sums + sums.T - total(S), total(C).T


def average(A, b, P, eta, n, start):
    """The mean and covariance of the average, from the raw second moments of (θ, Σθ, 1)."""
    k, d = b.shape
    steps = np.tile(np.eye(2 * d + 1), (k, 1, 1))
    steps[:, :d, :d] -= eta * A
    steps[:, :d, -1] = eta * b
    steps[:, d:-1] += steps[:, :d]
    state = np.concatenate([start, np.zeros(d), [1]])
    moments = _law(P)[:, None, None] * np.outer(state, state)
    for _ in range(n):
        moments = np.tensordot(P.T, steps @ moments @ steps.mT, 1)
    moments = moments.sum(axis=0)
    mean = moments[d:-1, -1] / n
    return mean, moments[d:-1, d:-1] / n**2 - np.outer(mean, mean)
