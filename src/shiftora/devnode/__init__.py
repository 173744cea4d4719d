"""Nodes for development, and their accounts."""
