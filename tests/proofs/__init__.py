"""Proofs about the shipped bytecode. docs/proofs.md says what they show."""
