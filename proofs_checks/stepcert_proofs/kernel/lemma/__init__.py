"""The checker of a lemma's proof, and the replay of an instance."""
