"""Certificates for matrix identities that hold in every dimension."""
