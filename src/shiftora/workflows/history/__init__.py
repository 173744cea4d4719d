"""Replaying a wallet's events."""
