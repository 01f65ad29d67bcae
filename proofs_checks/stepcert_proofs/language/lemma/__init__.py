"""The language of general one-step lemmas: from the text of a claim to a `Lemma`."""
