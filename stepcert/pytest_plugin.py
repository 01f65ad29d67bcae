"""Collects `*.claims.toml`, one test a claim."""
