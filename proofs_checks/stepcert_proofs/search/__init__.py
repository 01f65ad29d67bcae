"""The search for certificates and counterexamples. None of it is trusted."""
