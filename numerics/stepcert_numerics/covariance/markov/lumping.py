"""Coarser and coarser copies of a chain, in which states that mix quickly are lumped together."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from stepcert_numerics.covariance.markov.chain import Chain
from stepcert_numerics.covariance.markov.elimination import Plan
from stepcert_numerics.covariance.matrices import Array


class Lumping:
    """State i lies in the lump `labels[i]`. A link is all the moves from one lump to one lump."""

    def __init__(self, chain: Chain, labels: Array) -> None:
        self.chain, self.labels, self.count = chain, labels, int(labels.max()) + 1
        self.is_whole = self.count == chain.states
        self.mass = np.zeros(self.count, chain.pi.dtype)
        np.add.at(self.mass, labels, chain.pi)
        self._keys = labels[chain.targets] * self.count + labels[chain.sources]
        self.targets, self.sources = np.divmod(np.flatnonzero(np.bincount(self._keys)), self.count)

    @cached_property
    def plan(self) -> Plan:
        return Plan(self.count, self.targets, self.sources)

    @cached_property
    def links(self) -> list[tuple[Array, Array]]:
        """The moves of each link, and their backward chances in the lumped chain."""
        order = np.argsort(self._keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(self._keys[order])) + 1)
        weights = self.chain.flows / self.mass[self.labels[self.chain.targets]]
        return [(moves, weights[moves]) for moves in groups]

    @cached_property
    def _averaging(self) -> csr_array:
        return csr_array((self.chain.pi / self.mass[self.labels], (self.labels, range(self.chain.states))))

    def means(self, X: Array) -> Array:
        """Over the states of each lump."""
        return np.asarray(self._averaging @ X.reshape(len(X), -1)).reshape(-1, *X.shape[1:])


def lumpings(chain: Chain) -> Iterator[Lumping]:
    """From the chain itself down to one lump."""
    lumping = Lumping(chain, np.arange(chain.states))
    yield lumping
    while lumping.count > 1:
        flows = np.zeros((lumping.count, lumping.count))
        np.add.at(flows, (lumping.labels[chain.sources], lumping.labels[chain.targets]), chain.flows)
        rates = (flows + flows.T) / lumping.mass[:, None]
        lumping = Lumping(chain, _paired(rates)[lumping.labels])
        yield lumping


def _paired(rates: Array) -> Array:
    """Each state joins a neighbour that it often trades with. One that is seldom left stays alone."""
    np.fill_diagonal(rates, 0)
    best = rates.max(axis=1)
    labels, is_free = np.arange(len(rates)), np.ones(len(rates), bool)
    for state in np.flatnonzero(best >= 0.01 * np.median(best)):
        if is_free[state]:
            partner = np.argmax(rates[state] * np.where(is_free, 1, 0.25))
            labels[state] = labels[partner]
            is_free[[state, partner]] = False
    return np.unique(labels, return_inverse=True)[1]
