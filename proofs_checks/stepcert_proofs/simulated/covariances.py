"""Λ, the lag covariances and Σ beside simulation."""

import numpy as np

from stepcert_proofs.simulated import predictions
from stepcert_proofs.simulated.comparing import compare, compare_symmetric, long_run_products, mean_products
from stepcert_proofs.simulated.contractions import sgd_factors
from stepcert_proofs.simulated.instances import REGRESSION, REGRESSION_STEP, SKEW_LSA, SKEW_LSA_STEP
from stepcert_proofs.simulated.results import Evidence
from stepcert_proofs.simulated.sampling import Blocks, stationary_blocks
from stepcert_theory.formulas import formula

LAGS = 5
_SKEW = f"a non-symmetric 2 × 2 LSA with dependent multiplicative noise, η = {SKEW_LSA_STEP}"


def stationary_covariance(seed: int) -> Evidence:
    errors = _skew_blocks(128, 2, (seed, 1)).ends - SKEW_LSA.optimum
    predicted = predictions.covariances(SKEW_LSA, SKEW_LSA_STEP).stationary
    mean = compare("E θ − θ*", errors.mean(axis=1), "=", 0.0)
    return _SKEW, mean + compare_symmetric("Λ", mean_products(errors, errors), predicted)


def lag_covariances(seed: int) -> Evidence:
    errors = _skew_blocks(128, 1, (seed, 2)).ends - SKEW_LSA.optimum
    known = predictions.covariances(SKEW_LSA, SKEW_LSA_STEP)
    lagged, lags = formula("lag-covariance"), range(LAGS + 1)
    predicted = [lagged(A=known.A, Lambda=known.stationary, eta=SKEW_LSA_STEP, k=k) for k in lags]
    products = [mean_products(errors[:, :-LAGS], np.roll(errors, -k, axis=1)[:, :-LAGS]) for k in lags]
    return _SKEW, compare("cov(θ₀, θₖ)", np.stack(products, axis=1), "=", predicted)


def long_run_covariance(seed: int) -> Evidence:
    products = long_run_products(_skew_blocks(128, 16, (seed, 3)).scaled(SKEW_LSA.optimum))
    known = predictions.covariances(SKEW_LSA, SKEW_LSA_STEP)
    summed = formula("long-run-covariance/summed-lags")(A=known.A, Lambda=known.stationary, eta=SKEW_LSA_STEP)
    return _SKEW, [
        *compare_symmetric("Σ", products, known.long_run),
        *compare_symmetric("Σ as the sum of lags", products, summed),
    ]


def regression(seed: int) -> Evidence:
    eta, d = REGRESSION_STEP, REGRESSION.dimension
    blocks = stationary_blocks(REGRESSION, eta, count=64, length=64, replications=4096, seed=(seed, 4))
    errors = blocks.ends - REGRESSION.optimum
    Lambda = formula("regression/stationary-covariance")(eta=eta, d=d)
    Sigma = formula("regression/long-run-covariance")(eta=eta, d=d)
    rate, limit = formula("regression/rate")(eta=eta, d=d), formula("regression/max-step")(d=d)
    return f"Gaussian regression, d = {d}, η = {eta}", [
        *compare("rate", sgd_factors(REGRESSION, eta, (seed, 4, 1)), "=", rate),
        *compare("factor at the max-step", sgd_factors(REGRESSION, limit, (seed, 4, 1)), "=", 1.0),
        *compare_symmetric("regression Λ", mean_products(errors, errors), Lambda),
        *compare_symmetric("regression Σ", long_run_products(blocks.scaled(REGRESSION.optimum)), Sigma),
    ]


def _skew_blocks(count: int, length: int, seed: tuple[int, ...]) -> Blocks:
    return stationary_blocks(
        SKEW_LSA, SKEW_LSA_STEP, count=count, length=length, replications=4096, seed=seed
    )
