"""The corners of the Sudoku: where its masks begin and end."""

from collections.abc import Iterable, Mapping

from shiftora.games.game import Action
from shiftora.games.sudoku.codec import pack_board
from shiftora.games.sudoku.grid import EMPTY_GRID, PEERS, Grid
from shiftora.games.sudoku.rules import Sudoku
from tests.checks import words
from tests.checks.referee import ACCEPTED, STRANGER, WALLETS, Referee, expect, refused, returned

WALLET = WALLETS[0]
DIGITS = range(1, 10)
CONFLICT = "sudoku: conflict"
SOLUTION: Grid = tuple((3 * row + row // 3 + col) % 9 + 1 for row in range(9) for col in range(9))


def grid(digits: Mapping[int, int]) -> Grid:
    return tuple(digits.get(cell, 0) for cell in range(81))


def are_peers(a: int, b: int) -> bool:
    """Stated again here, so that the model and the contract cannot share a mistake."""
    (row_a, col_a), (row_b, col_b) = divmod(a, 9), divmod(b, 9)
    same_box = row_a // 3 == row_b // 3 and col_a // 3 == col_b // 3
    return a != b and (row_a == row_b or col_a == col_b or same_box)


def repeat_digits(referee: Referee, firsts: Iterable[tuple[int, int]]) -> None:
    """Put each (cell, digit) alone on a board, and try the same digit in all 81 cells.

    It is tried over a placement and over a given, as a single move, in a batch and in a whole
    board, and as a second given. Each must conflict exactly when the two cells are peers.
    """
    for first, digit in firsts:
        referee.clear()
        alone = grid({first: digit})
        placed, given = Sudoku(1, 1, EMPTY_GRID, alone), Sudoku(1, 0, alone, alone)
        for second in range(81):
            outcome = CONFLICT if are_peers(first, second) else ACCEPTED
            single = Action("submit_value", (*divmod(second, 9), digit))
            both = grid({first: digit, second: digit})
            for state, action, expected in (
                (placed, single, outcome),
                (given, single, "sudoku: fixed cell" if first == second else outcome),
                (placed, Action("replay", (bytes([first, digit, second, digit]), 1, 1)), outcome),
                (placed, Action("reset", (both,)), outcome),
                (placed, Action("start", (pack_board(both, both),)), outcome),
                (given, Action("set_board", (pack_board(alone, both), 1, 1, 0)), outcome),
            ):
                referee.put(WALLET, state)
                expect(referee.act(WALLET, action), expected, state, action)


def mix_digits(referee: Referee, cells: Iterable[int]) -> None:
    """Try every digit in each cell, with every digit in a peer and every digit in the cell."""
    for cell in cells:
        referee.clear()
        for held in DIGITS:
            peer = PEERS[cell][(cell + held) % len(PEERS[cell])]
            for digit in DIGITS:
                action = Action("submit_value", (*divmod(cell, 9), digit))
                for holder, expected in (
                    (cell, ACCEPTED),
                    (peer, CONFLICT if digit == held else ACCEPTED),
                ):
                    referee.put(WALLET, Sudoku(1, 1, EMPTY_GRID, grid({holder: held})))
                    expect(referee.act(WALLET, action), expected, holder, held, action)


def flip_bits(referee: Referee, bits: Iterable[int]) -> None:
    """Flip each of a packed board's 512 bits, in boards whose cells hold every kind of value."""
    for bit in bits:
        referee.clear()
        for shift in range(9):
            solution = tuple((digit + shift) % 9 + 1 for digit in SOLUTION)
            given, placed, empty = (
                grid({cell: solution[cell] for cell in range(81) if cell % 3 == part % 3})
                for part in range(shift, shift + 3)
            )
            for givens, own in ((given, placed), (placed, empty), (empty, given)):
                board = tuple(map(max, givens, own))
                for function, digits, rest in (
                    ("start", givens, ()),
                    ("set_board", board, (0, 1, 0)),
                ):
                    packed = list(pack_board(givens, digits))
                    packed[bit // 256] ^= 1 << bit % 256
                    referee.put(WALLET, Sudoku(1, 0, givens, givens))
                    referee.act(WALLET, Action(function, (tuple(packed), *rest)))


def finish_in(referee: Referee, lasts: Iterable[tuple[int, int]]) -> None:
    """Leave each (cell, digit) for last, and see each kind of move solve the board with it."""
    for cell, digit in lasts:
        referee.clear()
        solution = tuple((d - SOLUTION[cell] + digit - 1) % 9 + 1 for d in SOLUTION)
        puzzle = (*solution[:cell], 0, *solution[cell + 1 :])
        last = bytes([cell, digit])
        for round_, action in enumerate(
            (
                Action("submit_value", (*divmod(cell, 9), digit)),
                Action("place", (*divmod(cell, 9), digit, 2, 0)),
                Action("place_many", (last, 3, 0)),
                Action("replay", (last, 4, 0)),
                Action("set_board", (pack_board(puzzle, solution), 1, 5, 0)),
            ),
            start=1,
        ):
            referee.act(WALLET, Action("reset", (puzzle,)))
            referee.act(WALLET, action)
            expect(referee.states[WALLET], Sudoku(round_, 1, puzzle, solution), action)
            expect(referee.act(WALLET, action), "sudoku: solved", action)


def check_views(referee: Referee, wallet: str, row: int, col: int) -> None:
    """Read a game through each view, both as its wallet and as a stranger who names it."""
    state: Sudoku = referee.states[wallet]
    on_board, cell = row < 9 and col < 9, (9 * row + col) % 81
    for name, arguments, answer in (
        ("get_state", (), (state.solved, state.moves)),
        ("is_solved", (), (state.solved,)),
        ("get_cell", (row, col), (state.board[cell], state.givens[cell] != 0)),
    ):
        if arguments and not on_board:
            expected = refused("sudoku: bad cell")
        elif state.round == 0:
            expected = refused("sudoku: not started")
        else:
            expected = returned(words.encode(*answer))
        types = ["uint8"] * len(arguments)
        for caller, signature, values in (
            (wallet, types, arguments),
            (STRANGER, [*types, "address"], (*arguments, int(wallet, 16))),
        ):
            calldata = words.topic(f"{name}({','.join(signature)})")[:4] + words.encode(*values)
            expect(referee.call(caller, calldata), expected, state, name, values)
