"""The REST API gives the same answers whatever carries the messages."""

from concurrent.futures import ThreadPoolExecutor

from shiftora.games.practice import saved_grid
from shiftora.games.sudoku.grid import line
from tests.web.api.serving import SOLUTION, grid_of, moves_of, serving, solution_move


def test_concurrent_moves_are_serialized_and_none_is_lost(transport, home):
    moves = [solution_move(cell) for cell in range(40)]
    with serving(home, "--transport", transport) as api, ThreadPoolExecutor(16) as pool:
        game = api.new(deductions=False)
        answers = list(pool.map(lambda move: api.move(game, *move).json(), moves))
        final = api.get(game).json()
        undone = api.goto(game, 25).json()

    assert sorted(answer["position"] for answer in answers) == list(range(1, 41))
    assert [moves_of(final)[answer["position"] - 1] for answer in answers] == moves
    assert grid_of(final) == SOLUTION[:40] + "0" * 41
    assert line(saved_grid(final["id"])[1]) == grid_of(undone)
