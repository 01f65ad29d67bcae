"""The strategies give valid values, and reach the hard cases."""

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from stepcert import InputError
from stepcert.strategies import hurwitz_matrices, linear_problems, mdps, strongly_convex_losses
from stepcert.strategies.linear import has_eighth_moments


def is_defective(A):
    nilpotent = A - np.trace(A) / len(A) * np.eye(len(A))
    return np.abs(nilpotent).max() > 0.01 and np.allclose(np.linalg.matrix_power(nilpotent, len(A)), 0)


def noise_size(problem):
    mean = problem.model.A
    return np.sqrt(problem.weights @ ((problem.A - mean) ** 2).sum(axis=(1, 2))) / np.linalg.norm(mean)


def has_dependent_noise(problem):
    Xi, xi = problem.A - problem.model.A, problem.b - problem.weights @ problem.b
    return np.abs(np.einsum("k,kij,kl->ijl", problem.weights, Xi, xi)).max() > 0.1


HARD_CASES = {
    "non-symmetric": (hurwitz_matrices, lambda A: np.abs(A - A.T).max() > 1),
    "defective": (hurwitz_matrices, is_defective),
    "complex eigenvalues": (hurwitz_matrices, lambda A: np.linalg.eigvals(A).imag.max() > 0.5),
    "no Euclidean contraction": (hurwitz_matrices, lambda A: np.linalg.eigvalsh(A + A.T)[0] < 0),
    "scalar": (hurwitz_matrices, lambda A: len(A) == 1),
    "near the limit": (linear_problems, lambda p: p.eta > 0.99 * p.model.max_step()),
    "defective and noisy": (linear_problems, lambda p: is_defective(p.model.A) and noise_size(p) > 0.3),
    "dependent noise": (linear_problems, has_dependent_noise),
    "non-quadratic": (strongly_convex_losses, lambda f: (f.weights @ f.c).min() > 0.5),
    "quadratic": (strongly_convex_losses, lambda f: not f.c.any()),
    "non-convex sample": (strongly_convex_losses, lambda f: f.least_sample_curvature < -f.m and f.c.any()),
    "several states and actions": (mdps, lambda p: min(p.states, p.actions) > 1 and p.noise.any()),
    "random transitions": (mdps, lambda p: p.transitions.max(axis=2).min() < 0.5),
    "long horizon": (mdps, lambda p: p.gamma > 0.9),
}


@pytest.mark.parametrize("case", HARD_CASES)
def test_the_defaults_reach(case):
    strategy, is_hard = HARD_CASES[case]
    assert is_hard(find(strategy(), is_hard, settings=settings(max_examples=100, phases=[Phase.generate])))


@given(hurwitz_matrices(min_dimension=2, max_dimension=3, min_real_part=0.01, max_real_part=0.5))
def test_real_parts_stay_in_their_range(A):
    real_parts = np.linalg.eigvals(A).real
    assert len(A) in (2, 3)
    assert 0.01 - 1e-4 < real_parts.min() <= real_parts.max() < 0.5 + 1e-4  # Jordan blocks magnify rounding


@given(
    hurwitz_matrices(kind="defective"), hurwitz_matrices(kind="symmetric"), hurwitz_matrices(kind="rotating")
)
def test_kinds(defective, symmetric, rotating):
    assert is_defective(defective)
    assert np.allclose(symmetric, symmetric.T)
    assert np.linalg.eigvals(rotating).imag.max() > 0.1


@given(linear_problems(min_noise=0.5, max_noise=0.75, min_step_fraction=0.9, max_step_fraction=0.95))
def test_noise_and_step_stay_in_their_ranges(problem):
    assert 0.5 - 1e-9 < noise_size(problem) < 0.75 + 1e-9
    assert 0.9 - 1e-9 < problem.eta / problem.model.max_step() < 0.95 + 1e-9


@settings(max_examples=10)
@given(linear_problems(hurwitz_matrices(kind="defective", min_dimension=4), max_noise=0))
def test_floating_point_can_solve_even_jordan_blocks(problem):
    assert problem.model.solve(problem.eta).trusted_digits >= 6


@given(linear_problems(hurwitz_matrices(max_dimension=2), light_tails=True))
def test_light_tails_mean_finite_eighth_moments(problem):
    powers = np.eye(problem.dimension) - problem.eta * problem.A
    for _ in range(3):
        powers = np.array([np.kron(power, power) for power in powers])
    operator = np.tensordot(problem.weights, powers, 1)
    assert np.abs(np.linalg.matrix_power(operator, 2**24)).max() < 1


def test_the_test_of_eighth_moments_is_exact_for_scalars():
    # For Aₜ = −1 or 3, E(1 − ηAₜ)⁸ passes 1 near η = 0.0747, far below the mean-square limit 0.4.
    A, weights = np.array([[[-1.0]], [[3.0]]]), np.array([0.5, 0.5])
    for eta in (0.01, 0.05, 0.07, 0.08, 0.1, 0.32):
        assert has_eighth_moments(A, weights, eta) == ((1 + eta) ** 8 + (1 - 3 * eta) ** 8 < 2)


@given(st.booleans(), st.booleans(), st.data())
def test_losses_meet_the_assumptions_with_their_constants(quadratic, convex_samples, data):
    loss = data.draw(strongly_convex_losses(quadratic=quadratic, convex_samples=convex_samples))
    assert loss.c.any() != quadratic
    assert (loss.least_sample_curvature > -1e-9) == convex_samples
    assert loss.m > 0.5 - 1e-9
    for offset in np.random.default_rng(0).normal(size=(6, loss.dimension)) * np.logspace(-2, 2, 6)[:, None]:
        theta, r = loss.optimum + offset, np.linalg.norm(offset)
        mean_curvatures = np.linalg.eigvalsh(np.tensordot(loss.weights, loss.hessians(theta), 1))
        assert loss.m - 1e-9 < mean_curvatures[0] <= mean_curvatures[-1] < 2 + 1e-9
        assert np.abs(np.linalg.eigvalsh(loss.hessians(theta))).max() < loss.L + 1e-9
        noise = loss.gradients(theta) - loss.weights @ loss.gradients(theta)
        assert np.linalg.norm(noise.T * loss.weights @ noise, 2) < loss.S + loss.C * (r + r**2) + 1e-6


@given(mdps(min_states=2, min_actions=2, min_gamma=0.5, max_gamma=0.75))
def test_rewards_stay_in_the_unit_interval(mdp):
    reach = np.sqrt(3) * mdp.noise
    assert mdp.bounded and min(mdp.states, mdp.actions) >= 2 and 0.5 <= mdp.gamma <= 0.75
    assert (mdp.rewards - reach).min() > -1e-12 and (mdp.rewards + reach).max() < 1 + 1e-12


@settings(max_examples=2)
@given(
    linear_problems(hurwitz_matrices(min_dimension=8, max_dimension=8), min_samples=8, max_samples=8),
    strongly_convex_losses(min_dimension=8, max_dimension=8, min_samples=8, max_samples=8),
    mdps(min_states=8, max_states=8, min_actions=8, max_actions=8),
)
def test_the_largest_sizes_can_be_drawn(problem, loss, mdp):
    assert problem.A.shape == loss.A.shape == mdp.transitions.shape == (8, 8, 8)


def test_a_failing_example_is_printed_as_a_call():
    @given(strongly_convex_losses(max_dimension=1, max_samples=2))
    @settings(phases=[Phase.generate])
    def fails(loss):
        assert loss.m < 0

    with pytest.raises(AssertionError) as failure:
        fails()
    assert "loss=Loss(" in "".join(failure.value.__notes__)


def draw_one(strategy):
    return find(strategy, lambda _: True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hurwitz_matrices(min_dimension=0), "min_dimension must be a whole number from 1"),
        (lambda: hurwitz_matrices(min_dimension=5), "max_dimension must be a whole number from 5"),
        (lambda: hurwitz_matrices(max_dimension=100), "to 8"),
        (lambda: hurwitz_matrices(min_real_part=0), "0 < min_real_part"),
        (lambda: hurwitz_matrices(max_real_part=float("nan")), "max_real_part is nan"),
        (lambda: hurwitz_matrices(kind="jordan"), "choose from symmetric"),
        (lambda: hurwitz_matrices(kind="defective", max_dimension=1), "no 1 × 1 matrix is defective"),
        (lambda: linear_problems(np.eye(2)), "must be a strategy"),
        (lambda: linear_problems(max_step_fraction=1), "max_step_fraction < 1"),
        (lambda: linear_problems(min_samples=1), "min_samples"),
        (lambda: draw_one(linear_problems(st.just(-np.eye(2)))), "positive real parts"),
        (lambda: draw_one(linear_problems(st.just(np.eye(6)), light_tails=True)), "up to dimension 5"),
        (lambda: strongly_convex_losses(min_curvature="1"), "give numbers"),
        (lambda: mdps(max_gamma=1), "max_gamma < 1"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
