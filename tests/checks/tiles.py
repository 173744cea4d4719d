"""The tiles, board by board."""

from collections.abc import Iterable

from shiftora.games.game import Action
from shiftora.games.tiles.rules import (
    INITIAL_BOARD,
    NEIGHBOURS,
    SOLVED_BOARD,
    SPACE,
    Board,
    Tiles,
    slid,
)
from tests.checks.referee import WALLETS, Referee, expect
from tests.checks.slots import slots

WALLET = WALLETS[0]


def reachable_boards() -> list[Board]:
    """Every board that play can reach from the initial one, nearest first."""
    boards, seen = [INITIAL_BOARD], {INITIAL_BOARD}
    for board in boards:
        if board == SOLVED_BOARD:
            continue
        for cell in NEIGHBOURS[board.index(SPACE)]:
            if (after := slid(board, cell)) not in seen:
                seen.add(after)
                boards.append(after)
    return boards


def slide_every_cell(referee: Referee, boards: Iterable[Board]) -> None:
    """Try all nine cells on each board.

    Each board is written into storage, and each move must leave the very bits that its result
    would be written as. So what holds for one move from any board holds for any game.
    """
    for number, board in enumerate(boards):
        referee.clear()
        state = Tiles(round=1 + number % 1000, moves=number, board=board)
        for cell in range(9):
            referee.put(WALLET, state)
            referee.act(WALLET, Action("slide", (cell, state.round, state.moves)))
            expect(referee.stored(WALLET), slots(WALLET, referee.states[WALLET]), state, cell)
