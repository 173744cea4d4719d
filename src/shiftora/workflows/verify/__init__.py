"""Verdicts on records, manifests and transactions."""
