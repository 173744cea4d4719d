import pytest

from shiftora.errors import BadInput
from shiftora.games.sudoku.generator import DIFFICULTIES, generate
from shiftora.games.sudoku.grid import EMPTY_GRID, ROWS
from shiftora.games.sudoku.reasoning import Notes, yields_to
from shiftora.games.sudoku.solver import solutions
from tests.games.samples import EASY, EXPERT, HARD, grid

NAKED = [Notes.fill_naked_singles]
SINGLES = [*NAKED, Notes.fill_hidden_singles]
EVERYTHING = [*SINGLES, Notes.strike_locked_candidates, Notes.strike_pairs]


@pytest.mark.parametrize(
    ("difficulty", "puzzle"), [("easy", EASY), ("hard", HARD), ("expert", EXPERT)]
)
def test_a_seed_keeps_its_puzzle(difficulty, puzzle):
    assert generate(difficulty, 1) == grid(puzzle)


@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_puzzles_differ_have_one_solution_and_need_their_reasoning(difficulty):
    puzzles = {generate(difficulty, seed) for seed in range(-3, 4)}
    assert len(puzzles) == 7
    too_weak = DIFFICULTIES.index(difficulty)
    for puzzle in puzzles:
        assert len(solutions(puzzle)) == 1
        finished = [yields_to(puzzle, known) for known in (NAKED, SINGLES, EVERYTHING)]
        assert finished == [False] * too_weak + [True] * (3 - too_weak)


def test_an_unknown_difficulty_is_refused():
    with pytest.raises(BadInput, match="easy, medium, hard, expert"):
        generate("fiendish", 1)


@pytest.mark.parametrize("seed", range(10))
def test_reasoning_never_strikes_the_solution(seed):
    puzzle = generate("expert", seed)
    notes, (solution,) = Notes(puzzle), solutions(puzzle)
    while any(technique(notes) for technique in reversed(EVERYTHING)):
        assert all(d in left for d, left in zip(solution, notes.candidates, strict=True) if left)


def test_a_digit_locked_in_a_box_leaves_the_rest_of_its_row():
    notes = Notes(EMPTY_GRID)
    for cell in (9, 10, 11, 18, 19, 20):
        notes.candidates[cell].remove(7)
    assert notes.strike_locked_candidates()
    assert [cell for cell in ROWS[0] if 7 in notes.candidates[cell]] == [0, 1, 2]


def test_a_naked_pair_leaves_the_rest_of_its_unit():
    notes = Notes(EMPTY_GRID)
    notes.candidates[0], notes.candidates[8] = {1, 2}, {1, 2}
    assert notes.strike_pairs()
    assert [cell for cell in ROWS[0] if notes.candidates[cell] & {1, 2}] == [0, 8]


def test_a_hidden_pair_clears_its_two_cells():
    notes = Notes(EMPTY_GRID)
    for cell in range(1, 8):
        notes.candidates[cell] -= {1, 2}
    assert notes.strike_pairs()
    assert notes.candidates[0] == notes.candidates[8] == {1, 2}
