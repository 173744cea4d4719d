"""Compiled contracts, found by their hashes."""
