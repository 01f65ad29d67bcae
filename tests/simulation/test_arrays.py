"""Linear models, MDPs and intervals accept and refuse the same arrays."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from stepcert import MDP, InputError, LinearSA, infer
from stepcert_numerics.models import GaussianLSA

TABLE = np.arange(200.0).reshape(100, 2) % 7
STAY = np.repeat(np.eye(100)[:, None], 2, axis=1)
USERS = {
    "linear model": lambda table: LinearSA.from_samples(np.eye(2), table).theta_star,
    "MDP": lambda table: MDP(STAY, table, 0).q_star.mean(axis=0),
    "intervals": lambda table: infer(table).mean,
}
GOOD = {
    "float32": TABLE.astype(np.float32),
    "nothing masked": np.ma.array(TABLE),
    "fractions": [[Fraction(entry) for entry in row] for row in TABLE],
    "text": [[f"{2 * entry:.0f}/2" for entry in row] for row in TABLE],
    "sparse": sparse.csr_array(TABLE),
}
BAD = {
    "masked": np.ma.masked_equal(TABLE, 3),
    "masked whole numbers": np.ma.masked_equal(TABLE.astype(int), 3),
    "masked rows": list(np.ma.masked_equal(TABLE, 3)),
    "complex": TABLE + 1j,
    "dates": TABLE.astype("datetime64[D]"),
    "ragged": [*TABLE[1:].tolist(), [1]],
    "infinite": np.where(TABLE == 3, np.inf, TABLE),
}


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("kind", GOOD)
def test_accepted_everywhere(user, kind):
    assert USERS[user](GOOD[kind]) == pytest.approx(TABLE.mean(axis=0))


@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("kind", BAD)
def test_refused_everywhere(user, kind):
    with pytest.raises(InputError):
        USERS[user](BAD[kind])


@pytest.mark.parametrize("rank", [2, 6])
def test_a_covariance_may_carry_the_rounding_of_float32(rank):
    root = np.random.default_rng(0).normal(size=(6, rank)).astype(np.float32)
    covariance = root @ root.T
    covariance[0, 1] = np.nextafter(covariance[0, 1], np.float32(9))
    kept = LinearSA.from_moments(np.eye(6), None, covariance).sigma_star
    np.testing.assert_allclose(kept, covariance, atol=1e-5)
    assert np.linalg.eigvalsh(kept)[0] > -1e-14
    drawn = GaussianLSA(np.eye(6), covariance).noise_root
    np.testing.assert_allclose(drawn @ drawn.T, kept, atol=1e-12)
    with pytest.raises(InputError, match="negative eigenvalue"):
        LinearSA.from_moments(np.eye(2), None, np.float32([[1, 1.001], [1.001, 1]]))


def test_results_of_a_linear_model_can_be_pickled():
    model = LinearSA.from_samples([1, 2], [1, 0])
    results = model.solve(0.5), model.average(0.5, 9), model.contraction(0.5), model.exact(0.5), model.limit
    assert repr(pickle.loads(pickle.dumps(results))) == repr(results)
