import json

import pytest

from tests.support.cli import shiftora
from tests.support.network import PUZZLE, SOLUTION, edit


def rehearse(tmp_path, puzzle, *flags):
    (tmp_path / "puzzle.txt").write_text(puzzle)
    return shiftora(
        "rehearse", "--puzzle", tmp_path / "puzzle.txt", "--out", tmp_path / "out", *flags
    )


def test_rehearsal_solves_both_games_and_leaves_records_that_verify(tmp_path):
    summary = rehearse(tmp_path, PUZZLE.replace("0", ".") + "\n", "--json").json
    events = [write["actual_events"][0] for write in summary["writes"]]
    assert [(event["name"], event["fields"].get("solved")) for event in events] == [
        ("Reset", None),
        ("Slid", False),
        ("Slid", True),
        ("Reset", None),
        ("Placed", False),
        ("Replayed", False),
        ("Replayed", False),
        ("BoardSet", True),
    ]
    refusals = [each["refusal"].split(" (")[0] for each in summary["refusals"]]
    assert refusals == [
        "tiles: not adjacent",
        "stale review: the board has changed",
        "sudoku: conflict",
    ]
    records = sorted((tmp_path / "out").glob("record-*.json"))
    assert [shiftora("verify", record).status for record in records] == [0] * 8
    (last,) = json.loads(records[-1].read_text())["plan"]["steps"]
    assert last["move"]["after"]["board"] == SOLUTION


@pytest.mark.parametrize(("puzzle", "writes"), [("0" + SOLUTION[1:], 5), ("0" * 81, 8)])
def test_puzzle_with_one_empty_cell_or_no_given_is_rehearsed(tmp_path, puzzle, writes):
    assert f"All {writes} writes matched" in rehearse(tmp_path, puzzle).out


def test_rehearsal_replaces_its_own_files_but_not_a_real_manifest(tmp_path):
    command = ("rehearse", "--out", tmp_path)
    assert [shiftora(*command).status for _ in range(2)] == [0, 0]
    edit(tmp_path / "manifest.json", chain_id=10)
    run = shiftora(*command)
    assert (run.status, "another deployment's manifest" in run.err) == (1, True)


@pytest.mark.parametrize(
    ("puzzle", "named"),
    [
        (PUZZLE[:-1], "80"),
        ("44" + PUZZLE[2:], "conflict"),
        ("123456780000000009" + "0" * 63, "no solution"),
        (SOLUTION, "already complete"),
    ],
)
def test_bad_puzzle_gets_one_line_and_nothing_is_written(tmp_path, puzzle, named):
    run = rehearse(tmp_path, puzzle)
    assert (run.status, run.out, run.err.count("\n"), named in run.err) == (2, "", 1, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "flags", [("--puzzle", "missing.txt"), ("--out", "file"), ("--out", "file/in")]
)
def test_missing_puzzle_or_unwritable_folder_gets_one_line(tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("mine")
    run = shiftora("rehearse", *flags)
    assert (run.status, run.out, run.err.count("\n"), flags[1] in run.err) == (2, "", 1, True)
