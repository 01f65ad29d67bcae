"""Expressions written out and shortened, for the search and the printers. No verdict rests on it."""
