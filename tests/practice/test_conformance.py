"""Every transport, as it is and at its worst, against the plain reference solver."""

import asyncio
import random

import pytest

from shiftora.errors import NotKnownYet
from shiftora.games.practice.board import Board, Status
from shiftora.games.practice.ledger import Ledger
from shiftora.games.practice.messages import Source
from shiftora.games.practice.transports import transport_named
from shiftora.games.sudoku.grid import EMPTY_GRID, line
from tests.practice import reference
from tests.web.api.serving import EASY, HARD, SOLUTION

pytestmark = pytest.mark.anyio


def unruly(name):
    """The transport, made to delay, reorder and repeat messages, and to resend ancient ones."""

    class Unruly(transport_named(name)):
        def __init__(self, receiver):
            super().__init__(receiver)
            self.chance = random.Random(1)
            self.held, self.sent = [], []

        def send(self, message):
            if not self.held:
                asyncio.get_running_loop().call_soon(self.release_some)
            self.sent.append(message)
            self.held += [message] * self.chance.choice([1, 1, 2, 3])
            if self.chance.random() < 0.2:
                self.held.append(self.chance.choice(self.sent))

        def release_some(self):
            self.chance.shuffle(self.held)
            half = len(self.held) // 2
            self.held, released = self.held[:half], self.held[half:]
            if self.held:
                asyncio.get_running_loop().call_soon(self.release_some)
            for message in released:
                super().send(message)

    return Unruly


@pytest.fixture(params=[transport_named, unruly], ids=["plain", "unruly"])
async def ledger(request, transport):
    async with Ledger(request.param(transport), patience=60) as ledger:
        yield ledger


def assert_as_reference(cascade, before, placements, deductions):
    grid, waves, contradiction = reference.settle(before, placements, deductions)
    assert cascade.grid == grid
    assert [[place[:2] for place in wave.placements] for wave in cascade.waves] == waves
    assert cascade.contradiction == contradiction
    for cell in range(81):
        assert list(cascade.candidates(cell)) == reference.candidates(grid, cell)


async def random_game(ledger, seed):
    """Play candidates at random to the end, checking every cascade. Return the last."""
    chance, deductions = random.Random(seed), seed % 4 != 0
    givens = tuple(map(int, HARD.replace(".", "0"))) if seed % 3 == 0 else EMPTY_GRID
    board = Board(ledger, deductions)
    cascade = await board.start(givens)
    assert_as_reference(cascade, EMPTY_GRID, list(enumerate(givens)), deductions)
    while cascade.state is Status.IN_PROGRESS:
        before = cascade.grid
        cell = chance.choice([cell for cell in range(81) if not before[cell]])
        move = cell, chance.choice(reference.candidates(before, cell))
        assert cascade.changed_by(*move)
        cascade = await board.move(*move)
        assert_as_reference(cascade, before, [move], deductions)
        if deductions:
            expected = reference.settle_one_by_one(before, move, chance)
            assert expected == (None if cascade.contradiction else cascade.grid)
    return cascade


async def test_games_played_at_once_each_match_the_reference(ledger):
    endings = await asyncio.gather(*(random_game(ledger, seed) for seed in range(24)))

    assert {ending.state for ending in endings} == {Status.SOLVED, Status.CONTRADICTED}
    kinds = {type(ending.contradiction).__name__ for ending in endings if ending.contradiction}
    assert kinds == {"NoCandidate", "NoPlace"}


async def test_an_easy_puzzle_solves_itself_from_its_givens(ledger):
    cascade = await Board(ledger).start(tuple(map(int, EASY)))

    assert line(cascade.grid) == SOLUTION
    assert cascade.sources == tuple(Source.DEDUCTION if d == "0" else Source.GIVEN for d in EASY)
    assert cascade.deductions == EASY.count("0")


async def test_of_two_deductions_that_clash_only_the_first_is_placed(ledger):
    givens = (1, 2, 3, 4, 5, 6, 7, 0, 0) + (0,) * 63 + (2, 3, 4, 5, 6, 7, 1, 0, 0)
    board = Board(ledger)
    await board.start(givens)

    cascade = await board.move(44, 9)  # rows 1 and 9 both need their 8 in column 9

    assert cascade.grid[7:9] == (9, 8)
    assert cascade.grid[79:] == (0, 0)
    assert str(cascade.contradiction) == "row 9, column 9 has no candidate left"


async def test_a_lost_message_is_an_error_and_harmless_when_it_turns_up(transport):
    class Forgetful(transport_named(transport)):
        lost = None

        def send(self, message):
            if message.address == 8 and self.lost is None:
                self.lost = message
                return
            super().send(message)
            if self.lost and message.wave != self.lost.wave:
                super().send(self.lost._replace(serial=message.serial + 1))

    async with Ledger(Forgetful, patience=2) as ledger:
        with pytest.raises(NotKnownYet, match="did not settle in 2 seconds"):
            await Board(ledger).move(0, 5)
        cascade = await Board(ledger).move(40, 7)

    assert_as_reference(cascade, EMPTY_GRID, [(40, 7)], deductions=True)
