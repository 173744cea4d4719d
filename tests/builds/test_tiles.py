"""The tiles' bytecode against the model: a seeded sample of `make exhaust`, and the limits."""

from random import Random

import pytest

from shiftora.games.game import Action
from shiftora.games.tiles.codec import pack_board
from shiftora.games.tiles.rules import INITIAL_BOARD, MAX_MOVES, MAX_ROUND, SOLVED_BOARD, Tiles
from tests.checks import random_play, tiles, words
from tests.checks.games import TILES
from tests.checks.referee import ACCEPTED, WALLETS, Referee, returned

WALLET = WALLETS[0]


@pytest.fixture
def referee():
    return Referee(TILES)


def test_random_play_agrees_with_the_model(referee):
    random_play.play_tiles(referee, 3000, Random(0))
    reasons = ("inactive", "stale state", "bad cell", "not adjacent")
    assert set(referee.outcomes) == {ACCEPTED, *(f"tiles: {reason}" for reason in reasons)}


@pytest.mark.parametrize(
    ("name", "board"), [("INITIAL_BOARD()", INITIAL_BOARD), ("SOLVED_BOARD()", SOLVED_BOARD)]
)
def test_the_published_boards_are_the_models(referee, name, board):
    assert referee.call(WALLET, words.topic(name)[:4]) == returned(words.encode(pack_board(board)))


def test_the_last_round_takes_moves_but_no_reset(referee):
    referee.put(WALLET, Tiles(MAX_ROUND - 1, MAX_MOVES, SOLVED_BOARD))
    assert referee.act(WALLET, Action("reset")) == ACCEPTED
    assert referee.act(WALLET, Action("reset")) == "tiles: counter overflow"
    assert referee.act(WALLET, Action("slide", (1, MAX_ROUND, 0))) == ACCEPTED


def test_the_move_counter_stops_at_its_limit_after_every_other_refusal(referee):
    referee.put(WALLET, Tiles(2, MAX_MOVES - 1, INITIAL_BOARD))
    assert referee.act(WALLET, Action("slide", (1, 2, MAX_MOVES - 1))) == ACCEPTED
    assert referee.act(WALLET, Action("slide", (8, 2, MAX_MOVES))) == "tiles: not adjacent"
    assert referee.act(WALLET, Action("slide", (4, 2, MAX_MOVES))) == "tiles: counter overflow"


@pytest.mark.slow
def test_a_sample_of_all_boards_agrees_with_the_model_in_every_cell(referee):
    boards = tiles.reachable_boards()
    assert len(boards) == 181_440  # Half of the 9! arrangements.
    sample = boards[:200] + Random(0).sample(boards, 2000)
    tiles.slide_every_cell(referee, sample)
    assert referee.outcomes.total() == 9 * len(sample)
    assert set(referee.outcomes) == {ACCEPTED, "tiles: not adjacent", "tiles: inactive"}
