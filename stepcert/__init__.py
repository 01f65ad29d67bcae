"""Exact certificates and simulation for constant-step stochastic approximation."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stepcert.atlas import new as new
    from stepcert.claims import rate as rate
    from stepcert.claims import recheck as recheck
    from stepcert.claims import save_certificates as save_certificates
    from stepcert.claims import sharpest as sharpest
    from stepcert.claims import verify as verify
    from stepcert.inference import extrapolate as extrapolate
    from stepcert.inference import infer as infer
    from stepcert.reading.claims import read_claims as read_claims
    from stepcert.reading.mdps import read_mdp as read_mdp
    from stepcert.reading.models import read_model as read_model
    from stepcert.regions import region as region
    from stepcert.reporting import report as report
    from stepcert_numerics.covariance import LinearSA as LinearSA
    from stepcert_numerics.experiments import reproduce as reproduce
    from stepcert_numerics.experiments import study as study
    from stepcert_numerics.intervals import RandomScaling as RandomScaling
    from stepcert_numerics.intervals import critical_value as critical_value
    from stepcert_numerics.models import MDP as MDP
    from stepcert_numerics.models import grid_world as grid_world
    from stepcert_proofs.ledger import check as check
    from stepcert_proofs.verdicts import Verdict as Verdict
    from stepcert_theory.errors import InputError as InputError
    from stepcert_theory.errors import UnstableStepError as UnstableStepError
    from stepcert_theory.formulas import Formula as Formula
    from stepcert_theory.formulas import formula as formula
    from stepcert_theory.formulas import formulas as formulas

__version__ = "0.1.0"

# Loaded on first use, so that `--help` and the pytest plugin pay for none of them.
_HOMES = {
    "stepcert_theory.errors": ["InputError", "UnstableStepError"],
    "stepcert_theory.formulas": ["Formula", "formula", "formulas"],
    "stepcert_numerics.covariance": ["LinearSA"],
    "stepcert_numerics.experiments": ["reproduce", "study"],
    "stepcert_numerics.intervals": ["RandomScaling", "critical_value"],
    "stepcert_numerics.models": ["MDP", "grid_world"],
    "stepcert_proofs.ledger": ["check"],
    "stepcert_proofs.verdicts": ["Verdict"],
    "stepcert.atlas": ["new"],
    "stepcert.claims": ["rate", "recheck", "save_certificates", "sharpest", "verify"],
    "stepcert.reading.claims": ["read_claims"],
    "stepcert.inference": ["extrapolate", "infer"],
    "stepcert.reading.mdps": ["read_mdp"],
    "stepcert.reading.models": ["read_model"],
    "stepcert.regions": ["region"],
    "stepcert.reporting": ["report"],
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> object:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'stepcert' has no attribute {name!r}")
    return getattr(import_module(_HOME_OF[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
