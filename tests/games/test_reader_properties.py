"""Any puzzles, in any layout: read exactly, and never misread once damaged."""

import json
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiftora.errors import BadInput
from tests.games.samples import HARD_SOLVED, drawn, matrix, puzzles_in, rows, text

TITLES = ["Grid 01", "# 123456789", "Daily 2024-05-01, rated 7.2", "17", "Seed: 1234567890123"]
BOXED = "| # # # | # # # | # # # |"

TEXT_LAYOUTS = [
    lambda p, blank: [p.replace("0", blank)],
    lambda p, blank: [f"0123456789ab {p.replace('0', blank)} 8.3"],
    lambda p, blank: [f"7,{p.replace('0', blank)},{HARD_SOLVED}"],
    lambda p, blank: rows(p, blank),
    lambda p, blank: rows(p, blank, " "),
    lambda p, blank: rows(p, blank, ";"),
    lambda p, blank: rows(p, "", ","),
    lambda p, blank: rows(p, "", "\t"),
    lambda p, blank: drawn(p, "###|###|###", "-" * 11, blank),
    lambda p, blank: drawn(p, BOXED, "+-------+-------+-------+", blank),
]
DOCUMENTS = [
    lambda ps: json.dumps([matrix(p, None) for p in ps]),
    lambda ps: json.dumps({"all": [{"puzzle": p, "solution": HARD_SOLVED} for p in ps]}, indent=1),
    lambda ps: text("<opensudoku>", *(f'<game data="{p}"/>' for p in ps), "</opensudoku>"),
    lambda ps: text("id;puzzle;solution", *(f"{n};{p};{HARD_SOLVED}" for n, p in enumerate(ps))),
]


def some_puzzle(chance):
    """17 to 60 digits anywhere, so that whole rows and columns are often empty."""
    givens = chance.sample(range(81), chance.choice([17, 17, 25, 60]))
    return "".join(str(chance.randint(1, 9)) if cell in givens else "0" for cell in range(81))


def some_file(chance):
    puzzles = [some_puzzle(chance) for _ in range(chance.randint(1, 3))]
    if chance.random() < 0.25:
        return puzzles, chance.choice(DOCUMENTS)(puzzles)
    layout, blank = chance.choice(TEXT_LAYOUTS), chance.choice("0.x_*-")
    before = chance.choice([[""], *([title] for title in TITLES)])
    return puzzles, text(*(line for p in puzzles for line in before + layout(p, blank)))


seeds = st.integers(0, 2**32).map(Random)


@settings(max_examples=500)
@given(seeds, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_written_puzzles_are_read_back(chance, encoding, newline):
    puzzles, content = some_file(chance)
    assert puzzles_in(content.replace("\n", newline).encode(encoding)) == puzzles


@settings(max_examples=500)
@given(seeds)
def test_a_lost_or_stray_character_never_shifts_cells_or_drops_a_puzzle(chance):
    puzzles, content = some_file(chance)
    # A lost line feed can join a puzzle to a comment, and a lost "<" turns an element into text.
    at = chance.choice([at for at, character in enumerate(content) if character not in "\n<"])
    damaged = content[:at] + chance.choice(["", "q", content[at] * 2]) + content[at + 1 :]
    try:
        found = puzzles_in(damaged)
    except BadInput:
        return
    # A digit lost from between two commas leaves a valid blank, which no reader could notice.
    assert len(found) == len(puzzles)
    changed = [new for old, new in zip("".join(puzzles), "".join(found), strict=True) if old != new]
    assert changed in ([], ["0"])


NOISE = ",;|\t\n \"'[]{}:<>#?e\\٣"


def noisy_text(chance):
    """Runs of cells, most of them as long as a row or a grid, with noise around and inside them."""

    def noise(rate):
        return "".join(chance.choices(NOISE, k=chance.randint(1, 4))) * (chance.random() < rate)

    width, between = chance.choice([9, 81]), chance.choice(["", "", " ", ",", ";", "\t", "|"])
    cells = [chance.choices("123456789...000", k=width) for _ in range(81 // width)]
    # No line feed inside: it can leave a title above a row that opens with an empty field.
    lines = [between.join(c + noise(0.005) for c in row).replace("\n", "") for row in cells]
    return noise(0.5) + text(*lines) + noise(0.5), "".join(map("".join, cells)).replace(".", "0")


def test_random_text_often_makes_a_grid_and_never_another_than_was_written():
    read = refused = 0
    for seed in range(1000):
        content, written = noisy_text(Random(seed))
        try:
            assert puzzles_in(content) == [written], seed
            read += 1
        except BadInput:
            refused += 1
    assert read > 400
    assert refused > 200


@settings(max_examples=300)
@given(st.text(NOISE + "0123456789.x-²", max_size=80) | st.binary(max_size=80))
def test_noise_that_is_too_short_for_a_grid_is_refused(noise):
    with pytest.raises(BadInput):
        puzzles_in(noise)
