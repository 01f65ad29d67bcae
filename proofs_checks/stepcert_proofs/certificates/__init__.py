"""Certificates and their checker. Nothing here calls a solver or rounds a number."""
