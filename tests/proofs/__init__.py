"""Proofs about the shipped bytecode. docs/contracts.md says what they show.

The specifications in `tiles` and `sudoku` work cell by cell, with none of the contracts' tricks.
A refuted claim about a write prints the storage and the arguments that break it. A planted bug is
a replacement of text, so the run stops with that text if an edit to a contract has removed it.
"""
