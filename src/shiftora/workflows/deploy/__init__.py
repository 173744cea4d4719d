"""Previewing a deployment, and making it."""
