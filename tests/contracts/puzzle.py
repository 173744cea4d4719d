"""The suite's Sudoku: the 30-given example of Wikipedia's article on the game."""

from shiftora.games.sudoku.rules import pack_placements

ROWS = "530070000 600195000 098000060 800060003 400803001 700020006 060000280 000419005 000080079"
SOLVED = "534678912 672195348 198342567 859761423 426853791 713924856 961537284 287419635 345286179"

PUZZLE = tuple(map(int, ROWS.replace(" ", "")))
SOLUTION = tuple(map(int, SOLVED.replace(" ", "")))
BLANK = (0,) * 81
PLACEMENTS = [(cell, SOLUTION[cell]) for cell in range(81) if not PUZZLE[cell]]


def batch(*placements):
    return pack_placements(placements)


def changed(grid, digits):
    return tuple(digits.get(cell, digit) for cell, digit in enumerate(grid))


def board(givens, placements=()):
    """The two words of a board, packed here from the specification and not by the model."""
    cells = changed([digit and digit + 16 for digit in givens], dict(placements))
    return [sum(bits << 5 * i for i, bits in enumerate(word)) for word in (cells[:45], cells[45:])]
