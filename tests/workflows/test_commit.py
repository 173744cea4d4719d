"""A practice game, played in the terminal and then put on chain."""

from tests.support.cli import shiftora
from tests.support.network import PUZZLE, SOLUTION, WALLET


def practise(*flags, typed=""):
    return shiftora("sudoku", "practice", *flags, "--json", stdin=typed).json["id"]


def commit(net, game):
    """The events that committing a game adds, and the board afterwards."""
    before = len(net.run("history", WALLET.address).json["events"])
    assert net.write("sudoku", "commit", game).json["verdict"] == "matched"
    events = [each["event"] for each in net.run("history", WALLET.address).json["events"][before:]]
    return events, net.run("sudoku", "show", "--sender", WALLET.address).json["board"]


def test_game_solved_by_deductions_is_a_start_and_one_move_and_then_nothing(net):
    game = practise(net.puzzle)
    assert commit(net, game) == (["Reset", "BoardSet"], SOLUTION)
    assert commit(net, game) == ([], SOLUTION)
    unplayed = practise(net.puzzle, "--no-deductions")
    assert commit(net, unplayed) == (["Reset"], PUZZLE)


def test_puzzle_in_play_takes_a_short_batch_that_adds_or_replays(net):
    game = practise(net.puzzle, "--no-deductions", typed="1 2 1\n")
    net.write("sudoku", "start", net.puzzle)
    assert commit(net, game) == (["PlacedMany"], "41" + PUZZLE[2:])
    practise("--resume", game, typed="undo\n1 4 5\n")
    assert commit(net, game) == (["Replayed"], "4085" + PUZZLE[4:])


def test_game_committed_whole_is_undone_a_digit_at_a_time(net):
    typed = "1 9 6\n1 8 2\n1 4 5\n1 2 1\n2 1 7\n"
    game = practise(net.puzzle, "--no-deductions", typed=typed)
    assert commit(net, game) == (["Reset", "BoardSet"], SOLUTION[:10] + PUZZLE[10:])
    net.write("sudoku", "undo")
    assert net.run("history", WALLET.address).json["sudoku"] == {"position": 4, "placements": 5}
    practise("--resume", game, typed="undo\n2 3 3\n")
    assert commit(net, game) == (["PlacedMany"], SOLUTION[:9] + "053" + PUZZLE[12:])


def test_game_that_began_empty_starts_a_blank_round(net):
    net.write("sudoku", "start", net.puzzle)
    assert commit(net, practise(typed="1 1 9\n")) == (["Reset", "PlacedMany"], "9" + "0" * 80)


def test_saved_reviews_commit_a_game_one_write_at_a_time(net):
    game = practise(net.puzzle)
    runs = [net.write("submit", net.review("sudoku", "commit", game)) for _ in range(2)]
    assert [run.json["actual_events"][0]["name"] for run in runs] == ["Reset", "BoardSet"]
    shown = shiftora(*net.arguments("sudoku", "show", "--sender", WALLET.address)).out
    assert "round 1, move 1, solved" in shown
    assert "1 | 4  1  8 | 5  7  9 | 3  2  6 |" in shown


def test_unknown_game_is_bad_input(net):
    assert (net.write("sudoku", "commit", "nope").status, net.broadcasts) == (2, [])
