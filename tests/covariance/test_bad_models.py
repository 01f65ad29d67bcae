"""Each bad argument gets an error that names the cause."""

import numpy as np
import pytest

from stepcert import InputError, LinearSA

I2, X = np.eye(2), np.array([[1.0, 0], [2, 1], [0, 3], [1, 1]])
P = [[0.5, 0.5], [0.5, 0.5]]
samples, moments, table = LinearSA.from_samples, LinearSA.from_moments, LinearSA.from_table
gaussian, td = LinearSA.from_gaussian_regression, LinearSA.from_td
good = moments(I2, None, I2)

BAD_CALLS = {
    "must be k×d×d": lambda: samples(np.ones((2, 2, 3)), I2),
    r"b has shape \(2, 3\), but must have shape \(2, 2\)": lambda: samples([I2, I2], np.ones((2, 3))),
    "unequal length": lambda: samples([[1, 2], [3]], [1, 2]),
    r"A\[1, 0\] is nan": lambda: samples([[1, 0], [np.nan, 1]], [1, 2]),
    r"b\[1\] is inf": lambda: samples(I2, [1, np.inf]),
    r"b\[0\] is beyond": lambda: samples(I2, [1e200, 0]),
    r"b\[1\] is 'two'": lambda: samples(I2, ["1/2", "two"]),
    r"b\[0\] is '1/0'": lambda: samples(I2, ["1/0", 1]),
    r"b\[1\] is None": lambda: samples(I2, [1, None]),
    r"b\[0\] is 1j": lambda: samples(I2, np.array([1j, 1], object)),
    "A is complex": lambda: samples(I2 * 1j, [1, 2]),
    "masked": lambda: samples(I2, np.ma.array([1, 2], mask=[0, 1])),
    r"weights\[1\] is -1.0; weights must not be negative": lambda: samples([1, 2], [1, 2], [2, -1]),
    "all zero": lambda: samples([1, 2], [1, 2], [0, 0]),
    "one weight a sample": lambda: samples([1, 2], [1, 2], [1, 1, 1]),
    "A is singular": lambda: samples([[1, 2], [2, 4]], [1, 2]),
    "mean matrix A is singular": lambda: samples([0.1, 0.2, -0.3], [1, 2, 3]),
    "no single solution": lambda: moments(np.arange(9).reshape(3, 3) / 10, None, np.eye(3)),
    "every entry of A is below": lambda: moments(1e-200, None, 1),
    "must be a square matrix": lambda: moments([1, 2], None, I2),
    "factors has shape": lambda: moments(I2, np.eye(3), I2),
    "sigma_star is not symmetric": lambda: moments(I2, None, [[1, 1], [0, 1]]),
    "negative eigenvalue": lambda: moments(I2, None, [[1, 2], [2, 1]]),
    "the dimension must be .* not 2.5": lambda: gaussian(2.5),
    "the dimension is 2001": lambda: table(np.ones((1, 2001)), [1]),
    "a variance must not be negative": lambda: gaussian(2, -1),
    "'x1', 'x2' are collinear": lambda: gaussian(np.ones((2, 2))),
    "columns 'x1', 'x3' are collinear": lambda: table(np.c_[X, 0.1 * X[:, 0]], X[:, 0]),
    "'intercept', 'x3' are collinear": lambda: table(np.c_[X, [7] * 4], X[:, 0], intercept=True),
    "column 'x2' is zero": lambda: table(X * [1, 0], X[:, 0]),
    "2 rows for 4 columns": lambda: table(X.T, [1, 2]),
    "one target for each row": lambda: table(X, [1, 2]),
    "one row an observation": lambda: table([], []),
    "1 names for 2 columns": lambda: table(X, X[:, 0], names=["a"]),
    r"P\[1\] sums to 0.9": lambda: td([[0.5, 0.5], [0.4, 0.5]], [0, 1], 0.5),
    "probabilities must not be negative": lambda: td([[2, -1], [0, 1]], [0, 1], 0.5),
    "gamma is 1": lambda: td(P, [0, 1], 1),
    "rewards has shape": lambda: td(P, [0, 1, 2], 0.5),
    "features has 4 rows": lambda: td(P, [0, 1], 0.5, X),
    "several closed classes": lambda: td(I2, [0, 1], 0.5),
    "state 0 is never updated": lambda: td([[0, 1], [0, 1]], [0, 1], 0.5),
    "eta is 0; ": lambda: good.solve(0),
    "eta is nan": lambda: good.solve(np.nan),
    "one positive number": lambda: good.solve([0.1, 0.2]),
    "lag must be .* not 0.5": lambda: good.lag_covariance(0.1, 0.5),
    "n must be .* not 0": lambda: good.average(0.1, 0),
    "start has shape": lambda: good.average(0.1, 5, [1, 2, 3]),
    r"the start is θ\* already": lambda: good.best_step(100),
    "replications must be .* not 1": lambda: good.simulate(0.1, replications=1),
    "would take too long": lambda: good.simulate(1e-12),
    "exact results need a small model": lambda: gaussian(13).exact(0.01),
    "thousands of digits": lambda: gaussian(np.diag(np.sqrt(np.arange(2, 14)))).exact(np.pi * 1e-100),
}


@pytest.mark.parametrize("message", BAD_CALLS)
def test_bad_call(message):
    with pytest.raises(InputError, match=message):
        BAD_CALLS[message]()
