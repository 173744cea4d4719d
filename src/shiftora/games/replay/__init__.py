"""Replaying a wallet's events through a game's rules."""
