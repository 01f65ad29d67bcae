"""Near the stability limit, tails are too heavy to simulate, so second moments are propagated exactly.

Floating point would not do either: a Jordan block at 99.9% of the limit leaves it no digit.
"""

import numpy as np
from flint import fmpq, fmpq_mat
from hypothesis import example, given

from stepcert.strategies import LinearProblem, linear_problems
from stepcert_proofs.simulated import predictions
from stepcert_theory.formulas import formula
from stepcert_theory.updates import lsa_step

near_the_limit = linear_problems(min_step_fraction=0.8, solvable=False)
JORDAN = LinearProblem(
    A=[[[0.25, 0, 0], [-0.125, 0.25, 0], [0, -0.125, 0.25]]] * 2,
    b=[[0.5, 0, 0], [-0.5, 0, 0]],
    weights=[1, 1],
    eta=7.992,
)

exactly = np.frompyfunc(lambda x: fmpq(*float(x).as_integer_ratio()), 1, 1)


def solve(matrix, right):
    return np.array(fmpq_mat(matrix.tolist()).solve(fmpq_mat(right.tolist())).tolist())


def mean(problem, samples):
    weights = exactly(problem.weights)
    return np.tensordot(weights / weights.sum(), samples, 1)


def affine_steps(problem, eta):
    """For each sample, the matrix [B c] with which the real update maps θ to Bθ + c."""
    linear_part, constant_part = np.split(exactly(np.eye(problem.dimension + 1)), [-1])
    samples = zip(exactly(problem.A), exactly(problem.b), strict=True)
    return np.array([lsa_step(linear_part, A, b[:, None] * constant_part, exactly(eta)) for A, b in samples])


def fixed_point(problem, steps, added):
    """The M with M = E BMBᵀ + added."""
    operator = mean(problem, [np.kron(B, B) for B in steps[:, :, :-1]])
    return solve(exactly(np.eye(len(operator))) - operator, added.reshape(-1, 1)).reshape(added.shape)


def is_stable(problem, eta):
    """Second moments stay bounded exactly if the fixed point for the identity is positive definite."""
    M = fixed_point(problem, affine_steps(problem, eta), exactly(np.eye(problem.dimension)))
    return all(fmpq_mat(M[:k, :k].tolist()).det() > 0 for k in range(1, len(M) + 1))


def true_covariances(problem):
    steps = affine_steps(problem, problem.eta)
    pull = exactly(np.eye(problem.dimension)) - mean(problem, steps)[:, :-1]
    centre = solve(pull, mean(problem, steps)[:, -1:]).ravel()
    kicks = steps @ np.append(centre, 1) - centre
    Lambda = fixed_point(problem, steps, mean(problem, [np.outer(kick, kick) for kick in kicks]))
    later = solve(pull, Lambda)  # Λ, and all its images under the mean step
    return Lambda.astype(float), (later + later.T - Lambda).astype(float)


@given(near_the_limit)
@example(JORDAN)
def test_the_formulas_hold(problem):
    Lambda, Sigma = true_covariances(problem)
    A, eta = problem.model.A, problem.eta
    N, Sigma_star = predictions.spread(problem, Lambda), predictions.noise_covariance(problem)
    known = {"A": A, "Lambda": Lambda, "N": N, "Sigma_star": Sigma_star, "eta": eta}
    size = np.linalg.norm(A) * np.linalg.norm(Lambda) * (1 + eta * np.linalg.norm(A))
    assert np.linalg.norm(formula("equation-18")(**known)) < 1e-12 * size
    assert np.linalg.norm(formula("long-run-covariance")(**known) - Sigma) < 1e-9 * np.linalg.norm(Sigma)


@given(linear_problems(min_step_fraction=0.8))
def test_the_solver_has_the_digits_that_it_claims(problem):
    solved = problem.model.solve(problem.eta)
    found = solved.stationary_covariance, solved.long_run_covariance
    for matrix, truth in zip(found, true_covariances(problem), strict=True):
        error = np.abs(matrix - truth).max() / truth.max()
        assert error <= 10.0**-solved.trusted_digits


@given(near_the_limit)
@example(JORDAN)
def test_second_moments_grow_just_past_the_limit(problem):
    assert is_stable(problem, problem.eta)
    assert not is_stable(problem, 1.001 * problem.model.max_step())
