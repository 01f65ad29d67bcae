"""General lemmas, their proofs and their counterexamples as a person reads them."""
