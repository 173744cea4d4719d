from hypothesis import given
from hypothesis import strategies as st

from shiftora.games.sudoku.timeline import Timeline

A, B, C, D = (0, 1), (1, 2), (2, 3), (3, 4)


def timeline(placements):
    line = Timeline()
    line.place(placements)
    return line


def test_replay_of_a_prefix_keeps_the_redo_tail():
    line = timeline([A, B, C])
    line.replay([A])
    assert (line.placements, line.position) == ([A, B, C], 1)


def test_replay_of_anything_else_becomes_the_history():
    line = timeline([A, B, C])
    line.replay([B])
    assert (line.placements, line.position) == ([B], 1)


def test_new_placement_drops_the_redo_tail():
    line = timeline([A, B, C])
    line.replay([A])
    line.place([D])
    assert (line.placements, line.position) == ([A, D], 2)


@given(st.randoms(use_true_random=True), st.sampled_from([1, 2, 81]), st.integers(250, 900))
def test_batch_for_any_position_fits_and_gives_that_board(random, cells, length):
    placements = [(random.randrange(cells), random.randint(1, 2)) for _ in range(length)]
    line = timeline(placements)
    for _ in range(20):
        near = line.position + random.choice([-1, 1])
        position = min(max(random.choice([near, random.randint(0, length)]), 0), length)
        batch = line.batch_for(position)
        line.replay(batch)
        assert len(batch) <= 256
        assert dict(batch) == dict(placements[:position]) == dict(placements[: line.position])
        assert line.placements == placements
        assert line.position == position or position != near


def test_long_history_of_one_repeated_placement_is_undone_a_step_at_a_time():
    line = timeline([A] * 600)
    for position in reversed(range(600)):
        line.replay(line.batch_for(position))
        assert line.position == position
