"""`shiftora sudoku`."""
