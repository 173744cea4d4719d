"""Digits that repeat within a unit, named by cell."""

from collections.abc import Sequence

from shiftora.games.sudoku.grid import PEERS, cell_name


def conflicts(grid: Sequence[int]) -> list[str]:
    return [
        f"{digit} at {cell_name(cell)} repeats the one at {cell_name(peer)}"
        for cell, digit in enumerate(grid)
        if digit
        for peer in PEERS[cell]
        if peer < cell and grid[peer] == digit
    ]
