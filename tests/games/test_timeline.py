import pytest
from hypothesis import given
from hypothesis import strategies as st

from shiftora.games.sudoku.timeline import PaddedTimeline, Timeline

A, B, C, D = (0, 1), (1, 2), (2, 3), (3, 4)


def digits(placements):
    return tuple(dict(placements).get(cell, 0) for cell in range(81))


@pytest.fixture(params=[Timeline, PaddedTimeline])
def kind(request):
    return request.param


def timeline(placements, kind=Timeline):
    line = kind()
    line.place(placements)
    return line


def test_replay_of_a_prefix_keeps_the_redo_tail(kind):
    line = timeline([A, B, C], kind)
    line.replay([A])
    assert (line.placements, line.position) == ([A, B, C], 1)


def test_replay_of_anything_else_becomes_the_history(kind):
    line = timeline([A, B, C], kind)
    line.replay([B])
    assert (line.placements, line.position) == ([B], 1)


def test_new_placement_drops_the_redo_tail(kind):
    line = timeline([A, B, C], kind)
    line.replay([A])
    line.place([D])
    assert (line.placements, line.position) == ([A, D], 2)


@given(st.randoms(use_true_random=True), st.sampled_from([1, 2, 81]), st.integers(250, 900))
def test_first_builds_batch_for_any_position_fits_and_gives_that_board(random, cells, length):
    placements = [(random.randrange(cells), random.randint(1, 2)) for _ in range(length)]
    line = timeline(placements, PaddedTimeline)
    for _ in range(20):
        near = line.position + random.choice([-1, 1])
        position = min(max(random.choice([near, random.randint(0, length)]), 0), length)
        batch = line.batch_for(position)
        line.replay(batch)
        assert len(batch) <= 256
        assert dict(batch) == dict(placements[:position]) == dict(placements[: line.position])
        assert line.placements == placements
        assert line.position == position or position != near


def test_first_builds_long_history_of_one_repeated_placement_is_undone_a_step_at_a_time():
    line = timeline([A] * 600, PaddedTimeline)
    for position in reversed(range(600)):
        line.replay(line.batch_for(position))
        assert line.position == position


def test_padding_means_nothing_after_the_first_build():
    padded = timeline([A] * 600, PaddedTimeline).batch_for(599)
    line = timeline([B] + [A] * 599)
    line.replay([A, *[B] * len(padded)])
    assert line.position == len(line.placements) == 1 + len(padded)


@pytest.mark.parametrize(
    ("board", "position", "after"),
    [
        ([C], 1, ([C, A, B], 1)),
        ([A, B, C], 3, ([C, A, B], 3)),
        ([], 0, ([C, A, B], 0)),
        ([A, C], 2**32 - 1, ([C, A, B], 2)),
        ([D, C, B, A], 4, ([C, A, B, D], 4)),
        ([C, (0, 9), D], 3, ([C, A, (0, 9), D], 4)),
        ([D, A], 2, ([A, D], 2)),
        ([C], 2, ([C], 1)),
        ([], 1, ([], 0)),
    ],
    ids=[
        "an undo",
        "a redo",
        "back to the givens",
        "the same board, at a position that there is not",
        "new digits",
        "a digit changed",
        "a cell emptied",
        "an earlier board, at the wrong position",
        "the givens, at the wrong position",
    ],
)
def test_set_board_jumps_only_to_a_position_that_shows_its_board(board, position, after):
    line = timeline([C, A, B])
    line.replay([C, A])
    line.set_board(digits(board), position)
    assert (line.placements, line.position) == after
    assert line.digits_at(line.position) == digits(board)


@given(st.randoms(use_true_random=True), st.sampled_from([1, 2, 81]), st.integers(0, 900))
def test_set_board_reaches_every_position_exactly(random, cells, length):
    placements = [(random.randrange(cells), random.randint(1, 2)) for _ in range(length)]
    line = timeline(placements)
    for position in random.choices(range(length + 1), k=20):
        line.set_board(digits(placements[:position]), position)
        assert (line.placements, line.position) == (placements, position)
