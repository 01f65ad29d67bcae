"""The answers of `LinearSA` when its samples follow a chain."""

from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from stepcert_numerics.covariance.comparison import simulate_moments
from stepcert_numerics.covariance.contraction import Contraction
from stepcert_numerics.covariance.exact import is_exactly_positive_definite, require_few_digits
from stepcert_numerics.covariance.laws import ChainSamples, Law
from stepcert_numerics.covariance.markov.average import average
from stepcert_numerics.covariance.markov.chain import Chain
from stepcert_numerics.covariance.markov.equations import (
    FirstMoments,
    SecondMoments,
    Solver,
    as_matrices,
    as_unknown,
)
from stepcert_numerics.covariance.markov.lumping import Lumping, lumpings
from stepcert_numerics.covariance.markov.moves import Moves, RankOneMoves, StateSamples
from stepcert_numerics.covariance.markov.stability import Probe, first_limit, probe
from stepcert_numerics.covariance.markov.stationary import Moments
from stepcert_numerics.covariance.matrices import Array
from stepcert_numerics.covariance.results import Average, Exact, Simulated, Stationary
from stepcert_numerics.covariance.sampling import Sampling
from stepcert_numerics.covariance.stability import CONFIRMED_DIGITS, Limit, least_limit
from stepcert_numerics.covariance.transitions import Transitions
from stepcert_numerics.threads import one_blas_thread
from stepcert_theory.errors import InputError

MOST_UNKNOWNS = 3_000_000  # states × d(d + 1)/2
MOST_MOVE_ENTRIES = 25_000_000  # moves × d
MOST_EXACT_UNKNOWNS = 64


def moves_of(law: Law) -> Moves:
    d = len(law.A)
    if isinstance(law, ChainSamples):
        _require_size(len(law.weights), d, 0)
        sources, targets = np.nonzero(law.P)
        chain = Chain(sources, targets, law.P[sources, targets], law.weights)
        return StateSamples(chain, law.matrices, law.vectors)
    assert isinstance(law, Transitions)
    now, then, following, chances = law.moves()
    visited = np.flatnonzero(law.mu)
    _require_size(len(visited), d, len(now))
    chain = Chain(visited.searchsorted(now), visited.searchsorted(following), chances, law.mu[visited])
    u = law.features[now]
    return RankOneMoves(chain, u, u - law.gamma * law.features[then], law.rewards[now, then])


def _require_size(states: int, d: int, moves: int) -> None:
    if states * d * (d + 1) // 2 > MOST_UNKNOWNS or moves * d > MOST_MOVE_ENTRIES:
        raise InputError(
            f"a chain of {states:,} states with {d} coordinates is too large to follow: states × d(d + 1)/2 "
            f"must be at most {MOST_UNKNOWNS:,}, and transitions × d at most {MOST_MOVE_ENTRIES:,}. Use "
            'fewer features, or if each transition is drawn afresh, say sampling = "independent"'
        )


class Markov(Sampling):
    name = "markov"
    _probed: tuple[Solver, Probe] | None = None
    _latest: Moments | None = None

    @cached_property
    def _equations(self) -> tuple[FirstMoments, SecondMoments]:
        moves = moves_of(self.law)
        levels = list(lumpings(moves.chain))
        return FirstMoments(moves, self.dynamics, levels), SecondMoments(moves, self.dynamics, levels)

    @cached_property
    def limit(self) -> Limit:
        """A short step averages over the chain, so the mean matrix decides whether it is stable."""
        values = self.dynamics.noiseless.eigenvalues
        lean = (values.real / abs(values)).min()
        with np.errstate(all="ignore"), one_blas_thread():
            # On the imaginary axis, the order of the samples tips the balance.
            if lean < -1e-12 or (lean < 1e-12 and not self._probe(1e-5 / abs(values).max()).seems_stable):
                return Limit(0.0, CONFIRMED_DIGITS)
            self._probed = self._latest = None  # frees their blocks
            whole, blocks = self._equations[1], self.dynamics.blocks
            if len(blocks) == 1:
                return first_limit(whole)
            parts = (SecondMoments(whole.moves.restricted(g), own, whole.lumpings) for g, own in blocks)
            return least_limit([first_limit(part) for part in parts])

    def _probe(self, eta: float) -> Probe:
        if self._probed is None or self._probed[0].eta != eta:
            self._probed = self._latest = None
            solve = Solver(self._equations[1], eta)
            with one_blas_thread():
                self._probed = solve, probe(solve)[0]
        return self._probed[1]

    def is_stable(self, eta: float, *, to_solve: bool = False) -> bool:
        found = self._probe(eta)
        return found.seems_stable if found.is_certain else eta < self.limit.step * (1 - 1e-12)

    def _moments(self, eta: float) -> Moments:
        self._probe(eta)
        assert self._probed
        self._latest = self._latest or Moments(self.law, self._equations[0], self._probed[0])
        return self._latest

    def stationary(self, eta: float, enough_digits: int = 13) -> Stationary:
        with one_blas_thread():
            return self._moments(eta).stationary(self._probe(eta).relaxation)

    def lag_covariance(self, eta: float, lag: int) -> Array:
        return self._moments(eta).lag_covariance(lag)

    def average(self, eta: float, n: int, offset: Array, *, rough: bool = False) -> Average:
        with one_blas_thread():
            return average(self._moments(eta), n, offset, rough=rough)

    def contraction(self, eta: float) -> Contraction:
        raise InputError(
            "along a chain no single norm need shrink at every step; the contraction is given for "
            "independent samples only"
        )

    def simulate(self, eta: float, replications: int, seed: int) -> Simulated:
        moments = self._moments(eta)
        chain = moments.chain
        mixing = 1 / (1 - np.sort(abs(chain.eigenvalues))[: -chain.period].max(initial=0))
        settling = 20 * max(self._probe(eta).relaxation, abs(mixing) / 2)
        mean = self.law.theta_star + moments.bias
        drawn = _simulation_model(moments.moves)
        return simulate_moments(drawn, eta, mean, settling, replications, seed, period=chain.period)

    @cached_property
    def _exact(self) -> tuple[Law, FirstMoments, SecondMoments]:
        floats = self._equations[1]
        if floats.chain.states * floats.size > MOST_EXACT_UNKNOWNS:
            raise InputError(
                f"exact results along a chain need states × d(d + 1)/2 ≤ {MOST_EXACT_UNKNOWNS}; "
                "use floating point"
            )
        law = self.exact_law
        moves = moves_of(law)
        levels = [Lumping(moves.chain, np.arange(moves.chain.states))]
        return law, FirstMoments(moves, self.dynamics, levels), SecondMoments(moves, self.dynamics, levels)

    def _exact_witness(self, eta: Fraction) -> tuple[Solver, Array]:
        law, _, second = self._exact
        identities = as_unknown(np.tile(np.eye(len(law.A), dtype=object), (second.chain.states, 1, 1)))
        require_few_digits(second(identities, eta), identities.size)
        solve = Solver(second, eta)
        return solve, as_matrices(solve(identities))

    def exact(self, eta: Fraction) -> Exact | None:
        law, first, _ = self._exact
        try:
            solve, witness = self._exact_witness(eta)
        except np.linalg.LinAlgError:
            return None
        if not all(map(is_exactly_positive_definite, witness)):
            return None
        found, theta_star = Moments(law, first, solve), law.theta_star.copy()
        return Exact(
            eta, theta_star, law.sigma_star.copy(), found.Lambda, found.Sigma, theta_star + found.bias
        )

    def is_singular(self, eta: Fraction) -> bool:
        try:
            self._exact_witness(eta)
        except np.linalg.LinAlgError:
            return True
        return False


def _simulation_model(moves: Moves) -> tuple[Any, int]:
    """The model that walks this chain, and the multiplications that one of its steps is worth."""
    from stepcert_numerics import models

    chain, d = moves.chain, moves.d
    if isinstance(moves, StateSamples):
        walk = models.Walk.of(chain.sources, chain.targets, chain.chances, chain.pi, chain.sources)
        return models.SampledLSA(moves.matrices, moves.vectors, chain.pi, walk), 60 + 2 * d * d
    assert isinstance(moves, RankOneMoves)
    walk = models.Walk.of(chain.sources, chain.targets, chain.chances, chain.pi)
    return models.TableRegression(moves.v, moves.rewards, chain.flows, moves.u, walk=walk), 60 + 8 * d
