"""A general lemma in Lean: its theorem from the claim alone, and its proof from the certificate."""
