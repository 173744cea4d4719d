"""A correction costs one cell: random play against the plain reference solver."""

import random

import pytest

from shiftora.errors import Refused
from shiftora.games.practice import open_practice
from shiftora.games.practice.moves import ERASE
from tests.games.samples import EXPERT, grid
from tests.practice import reference

pytestmark = pytest.mark.anyio


def corrected(givens, moves, cell, digit):
    """The moves afterwards, or None if a given or an earlier move holds the digit."""
    earlier = dict(enumerate(givens)) | {
        c: moves[c] for c in list(moves)[: list(moves).index(cell)]
    }
    if digit and any(earlier[other] == digit for other in reference.SEEN_BY[cell]):
        return None
    kept = {c: d for c, d in moves.items() if not (d == digit and c in reference.SEEN_BY[cell])}
    return {c: digit if c == cell else d for c, d in kept.items() if digit or c != cell}


@pytest.mark.parametrize("deductions", [False, True])
async def test_any_mix_of_moves_corrections_and_undo_gives_the_reference_grid(deductions):
    chance, givens, line = random.Random(3), grid(EXPERT[:27] + "0" * 54), [{}]
    seen = set()
    async with open_practice() as practice:
        game = await practice.create(givens, deductions)
        game_id = game.saved.id
        for _ in range(200):
            moves, board, roll = line[-1], game.latest, chance.random()
            if roll < 0.1 and len(line) > 1:
                line.pop()
                game = await practice.goto(game_id, len(line) - 1)
            elif moves and (roll < 0.4 or board.state != "InProgress"):
                cell = chance.choice(list(moves))
                digit = chance.choice([d for d in range(ERASE, 10) if d != moves[cell]])
                if (after := corrected(givens, moves, cell, digit)) is None:
                    with pytest.raises(Refused, match="not a candidate"):
                        await practice.move(game_id, cell, digit, replace=True)
                    continue
                game, _ = await practice.move(game_id, cell, digit, replace=True)
                seen.add((digit == ERASE, len(after) < len(moves)))
                line.append(after)
            else:
                cell = chance.choice([c for c in range(81) if not board.grid[c]])
                digit = chance.choice(board.candidates(cell))
                game, _ = await practice.move(game_id, cell, digit)
                line.append(moves | {cell: digit})

            expected, _, stuck = reference.settle(givens, line[-1].items(), deductions)
            assert game.latest.moves == tuple(line[-1].items())
            assert bool(game.latest.contradiction) == bool(stuck)
            assert stuck or game.latest.grid == expected

    assert seen == {(True, True), (False, True), (False, False)}
    async with open_practice() as reopened:
        assert await reopened.game(game_id) == game


async def outcome(practice, deductions, moves):
    """The board after the moves, or None if the last is refused."""
    game_id = (await practice.create(deductions=deductions)).saved.id
    for move in moves[:-1]:
        await practice.move(game_id, *move, replace=True)
    try:
        game, _ = await practice.move(game_id, *moves[-1], replace=True)
    except Refused:
        return None
    async with open_practice() as reopened:
        assert await reopened.game(game_id) == game
    return game.latest.grid, game.latest.contradiction


@pytest.mark.parametrize("deductions", [False, True])
async def test_erasing_and_then_typing_does_what_typing_over_does(deductions):
    # With deductions, the erased 2 comes back at once, as the last digit of its row.
    moves = [(9, 9), (0, 2), (1, 1), *((cell, cell + 1) for cell in range(2, 9))]
    async with open_practice() as practice:
        for digit in (1, 2, 9):
            over = await outcome(practice, deductions, [*moves, (0, digit)])
            erased = await outcome(practice, deductions, [*moves, (0, ERASE), (0, digit)])
            assert erased == over
            assert (over is None) == (digit == 9), "only an earlier move stands in the way"


async def test_a_refilled_cell_counts_as_the_newest_move_as_it_did_in_version_2():
    moves = [(0, 1), (1, 2), (0, ERASE), (0, 3), (1, 3)]
    async with open_practice() as practice:
        board, _ = await outcome(practice, False, moves)
    assert board[:2] == (0, 3)
