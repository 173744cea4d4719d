"""`shiftora sudoku practice` on piped input."""

import re

import pytest

from tests.support.cli import shiftora
from tests.web.api.serving import EASY, HARD, SOLUTION, grid_of, moves_of

EIGHT_MOVES = "".join(f"1 {n} {n}\n" for n in range(1, 9))


def practice(*flags, typed=""):
    return shiftora("sudoku", "practice", *flags, stdin=typed)


@pytest.fixture
def easy(tmp_path):
    (tmp_path / "easy.txt").write_text(EASY)
    return tmp_path / "easy.txt"


def test_a_move_shows_its_deductions():
    run = practice(typed=EIGHT_MOVES)

    assert (run.status, run.err) == (0, "")
    assert "Placed 8 at row 1, column 8, with 1 deduction." in run.out
    assert "1 | 1  2  3 | 4  5  6 | 7 [8][9]|" in run.out


def test_a_move_can_be_typed_in_several_ways_and_nothing_follows_quit():
    run = practice("--json", typed="115\n 2, 4, 5 \r\n\nPLACE 5 5 7\nr6c1=2\nR7C2 3\nq\n9 9 9\n")

    assert moves_of(run.json) == [(1, 1, 5), (2, 4, 5), (5, 5, 7), (6, 1, 2), (7, 2, 3)]


def test_a_game_is_listed_and_resumed_with_its_redo_tail(tmp_path):
    data = ("--data", tmp_path / "my games")
    first = practice(*data, typed=EIGHT_MOVES + "goto 3\nundo\n")
    game = re.search(r"--resume (\w+) --data '.*my games'", first.out)[1]

    listed = practice(*data, "--list")
    resumed = practice(*data, "--resume", game, typed="redo\nhistory\n")

    assert re.search(rf"{game} +in progress +0 +2 of 8", listed.out)
    assert ">  3  3 at row 1, column 3\n   4  4 at row 1, column 4" in resumed.out
    assert practice("--list", "--json").json == []


def test_a_digit_is_corrected_or_erased_and_later_moves_stay():
    run = practice("--json", typed="115\n126\n997\n116\nerase 9 9\ne 99\nundo\n")

    assert "6 at row 1, column 1 in place of 5, which drops the 6 at row 1, column 2." in run.err
    assert "Erased 7 at row 9, column 9." in run.err
    assert "Unchanged: row 9, column 9 is empty." in run.err
    assert grid_of(run.json) == "6" + "0" * 79 + "7"


def test_the_list_shows_difficulty_and_progress_until_a_game_is_deleted(easy):
    game = practice(easy, "--no-deductions", "--json", typed="114\n").json["id"]

    assert re.search(rf"{game} .* easy +1 of 49 ", practice("--list").out)
    assert practice("--delete", game).status == 0
    assert "No saved games" in practice("--list").out
    assert practice("--delete", game).status == 2


def test_candidates_are_shown_for_one_cell_and_for_all():
    run = practice(typed="115\ncandidates 1 2\ncandidates 1 1\ncandidates\n")

    assert "row 1, column 2: 1 2 3 4 6 7 8 9\nrow 1, column 1 holds 5\n" in run.out
    assert "1 |  5   4.6  4.6 | 4.6" in run.out
    assert "2 | 4.6  4.6  4.6 | 456" in run.out


def test_a_hint_gives_a_digit_of_the_solution(easy):
    run = practice(easy, "--no-deductions", typed="hint\n")

    digit, row, column = re.search(r"Place (\d) at row (\d), column (\d)", run.out).groups()
    assert SOLUTION[9 * int(row) + int(column) - 10] == digit


def test_a_puzzle_that_solves_itself_says_how_to_play_it(easy):
    run = practice(easy, "--json")

    assert grid_of(run.json) == SOLUTION
    assert "add --no-deductions" in run.err


def test_a_puzzle_is_chosen_from_a_collection_or_generated(tmp_path):
    (tmp_path / "two.txt").write_text(f"{EASY}\n{HARD}\n")
    generated = ("--difficulty", "hard", "--seed", 7, "--json")

    chosen = practice(tmp_path / "two.txt", "--index", 2, "--json")

    assert chosen.json["givens"] == HARD.replace(".", "0")
    assert practice(*generated).json["givens"] == practice(*generated).json["givens"] != "0" * 81


def test_a_contradiction_is_named_and_undo_leaves_it():
    typed = "111\n122\n133\n144\n155\n166\n277\n559\nundo\n559\n"

    run = practice(typed=typed)

    assert "contradicted, 7 has no place left in row 1" in run.out
    assert run.err.count("step back first") == 1
    assert "Placed 9 at row 5, column 5." in run.out


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        (b"0 1 1", "each from 1 to 9"),
        (b"1 1 10", "each from 1 to 9"),
        (b"11 1", "each from 1 to 9"),
        ("² ² ²".encode(), "each from 1 to 9"),
        (b"candidates 1", "type ROW COLUMN"),
        (b"undo", "no move to undo"),
        (b"redo", "no move to redo"),
        (b"goto 1", "not between 0 and 0"),
        (b"goto " + b"9" * 5000, "goto takes a position"),
        (b"\x1b[2J\xff", "not a command"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_a_mistake_costs_only_its_own_line(typed, complaint):
    run = practice(typed=typed + b"\n555\n")

    assert run.status == 0
    assert complaint in run.err
    assert "\x1b" not in run.err
    assert "Position 1 of 1" in run.out


def test_an_endless_line_ends_the_game_with_its_moves_saved():
    run = practice(typed="555\n" + "\0" * 20_000)

    assert run.status == 2
    assert "over 10,000 characters" in run.err
    assert practice("--list", "--json").json[0]["position"] == 1


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--resume", "nothing"], "no practice game 'nothing'"),
        (["--resume", "x", "--difficulty", "easy"], "choose one"),
        (["--resume", "x", "--no-deductions"], "for a new game"),
        (["--seed", 1], "needs a --difficulty"),
        (["--index", 1], "needs a FILE"),
        (["no-such-file"], "no-such-file"),
    ],
)
def test_bad_flags_start_no_game(flags, complaint):
    run = practice(*flags)

    assert run.status == 2
    assert complaint in run.err
    assert "No saved games" in practice("--list").out
