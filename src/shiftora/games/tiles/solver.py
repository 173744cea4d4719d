"""Shortest solutions and scrambles of the sliding puzzle."""

import re
from collections.abc import Iterator
from itertools import combinations, cycle, islice

from shiftora.errors import BadInput, Refused
from shiftora.games.chance import Chance
from shiftora.games.tiles.rules import NEIGHBOURS, SOLVED_BOARD, SPACE, Board, slid

MAX_DISTANCE = 31

Ring = dict[Board, int]
"""The boards at one distance from a start, each with the cell to slide to get one move nearer."""


def parse_board(text: str) -> Board:
    """Nine tiles, row by row, with any separators. The space is 0, `_`, `.`, `x`, `*` or `-`."""
    symbols = re.sub(r"""[\s,;/|()\[\]"']""", "", text)
    if " " in text and len(text) == 9 and len(symbols) == 8:
        symbols = text.replace(" ", "0")
    symbols = re.sub(r"[_.xX*-]", "0", symbols)
    if stray := re.search(r"[^0-8]", symbols):
        raise BadInput(f"{stray[0]!r} is not a tile: a board holds 1 to 8, and 0 for the space")
    if len(symbols) != 9:
        raise BadInput(f"a board has nine cells, like 123406758, and this has {len(symbols)}")
    board = tuple(map(int, symbols))
    if missing := set(SOLVED_BOARD) - set(board):
        repeated = max(board, key=board.count)
        raise BadInput(f"the board repeats {repeated} and lacks {min(missing)} (0 is the space)")
    return board


def rings(start: Board) -> Iterator[Ring]:
    """Every board that slides can reach from `start`, nearest first."""
    inner: Ring = {}
    ring = {start: start.index(SPACE)}
    while ring:
        yield ring
        outer = {}
        for board in ring:
            space = board.index(SPACE)
            for cell in NEIGHBOURS[space]:
                # A slide changes the colour of the space's square, so it never stays in a ring.
                if (after := slid(board, cell)) not in inner:
                    outer[after] = space
        inner, ring = ring, outer


def shortest_solution(board: Board) -> list[int]:
    """The cells to slide, in order. Rings grow from the board and the goal until they touch."""
    _require_solvable(board)
    outward, inward = rings(board), rings(SOLVED_BOARD)
    from_board, from_goal = [next(outward)], [next(inward)]
    turns = cycle([(from_board, outward), (from_goal, inward)])
    while not (shared := from_board[-1].keys() & from_goal[-1].keys()):
        grown, source = next(turns)
        grown.append(next(source))
    middle = min(shared)
    path = [*reversed(_way_in(middle, from_board)), *_way_in(middle, from_goal)[1:]]
    return [step.index(SPACE) for step in path[1:]]


def distance(board: Board) -> int:
    """The fewest moves that solve the board."""
    return len(shortest_solution(board))


def scramble(distance: int, seed: int) -> Board:
    """One of the boards exactly `distance` moves from the goal; the same one for the same seed."""
    if not 0 <= distance <= MAX_DISTANCE:
        raise BadInput(f"a board is 0 to {MAX_DISTANCE} moves from the goal, not {distance}")
    ring = next(islice(rings(SOLVED_BOARD), distance, None))
    return Chance(f"tiles {seed}").choice(sorted(ring))


def _way_in(board: Board, grown: list[Ring]) -> list[Board]:
    """The boards from one in the outermost ring to the centre."""
    path = [board]
    for ring in reversed(grown[1:]):
        path.append(slid(path[-1], ring[path[-1]]))
    return path


def _require_solvable(board: Board) -> None:
    if sorted(board) != sorted(SOLVED_BOARD):
        raise BadInput("a board holds each of the tiles 1 to 8 once, and one space")
    tiles = [tile for tile in board if tile != SPACE]
    inversions = sum(first > second for first, second in combinations(tiles, 2))
    if inversions % 2:
        raise Refused(
            f"this board cannot be solved: an odd number of tile pairs ({inversions}) is out of "
            "order, and a slide changes that number by 0 or 2; swapping any two tiles fixes it",
            solvable=False,
        )
