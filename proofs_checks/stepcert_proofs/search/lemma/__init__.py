"""The search for a lemma's multipliers, or for an instance that breaks it. None of it is trusted."""
