"""A puzzle typed where a file's name belongs."""

from pathlib import Path

import pytest

from shiftora.games.sudoku.puzzles import load_puzzle
from tests.games.samples import EASY, HARD, HARD_SOLVED, grid, rows
from tests.support.cli import shiftora


@pytest.mark.parametrize(
    "typed",
    [HARD, f" {HARD} ", HARD.replace("0", "."), "/".join(rows(HARD)), " , ".join(HARD)],
    ids=["digits", "padded", "dots", "slashes", "longer than a name"],
)
def test_cells_in_place_of_a_file_are_the_puzzle(typed):
    assert shiftora("sudoku", "solve", typed).out == f"{HARD_SOLVED}\n"
    assert load_puzzle(Path(typed)) == grid(HARD)


@pytest.mark.parametrize(
    ("typed", "cause"), [(HARD[:-1], "this has 80"), (HARD.replace("0", "?"), "'?' in place 2")]
)
def test_damaged_cells_are_not_called_a_missing_file(typed, cause):
    run = shiftora("sudoku", "check", typed)
    assert (run.status, cause in run.err, "No such file" in run.err) == (2, True, False)


def test_a_tilde_that_no_shell_expanded_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "p.txt").write_text(EASY)
    assert load_puzzle("~/p.txt") == grid(EASY)
    assert "No such file" in shiftora("sudoku", "check", "~$puzzles.csv").err


def test_a_file_that_is_named_like_a_puzzle_is_read_as_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(HARD).write_text(EASY)
    assert load_puzzle(HARD) == grid(EASY)
