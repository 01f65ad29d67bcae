"""Exact certificates and simulation for constant-step stochastic approximation."""

from importlib import import_module

# Loaded on first use, so that `--help` and the pytest plugin pay for none of them.
_HOMES = {
    "theory.errors": ["InputError", "UnstableStepError"],
    "theory.formulas": ["Formula", "formula", "formulas"],
    "numerics.covariance": ["LinearSA"],
    "numerics.experiments": ["reproduce", "study"],
    "numerics.intervals": ["RandomScaling", "critical_value"],
    "numerics.models": ["MDP", "grid_world"],
    "proofs_checks.ledger": ["check"],
    "proofs_checks.verdicts": ["Verdict"],
    "stepcert.claims": ["rate", "recheck", "save_certificates", "sharpest", "verify"],
    "stepcert.reading.claims": ["read_claims"],
    "stepcert.inference": ["extrapolate", "infer"],
    "stepcert.reading.mdps": ["read_mdp"],
    "stepcert.reading.models": ["read_model"],
    "stepcert.reporting": ["report"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> object:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'stepcert' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return __all__
