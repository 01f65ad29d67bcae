"""What is true: the ledger of claims, the prover, the exact checker, counterexamples and Lean."""
