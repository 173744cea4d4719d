"""Puzzles with no state on the server: tiles to practise on, and Sudoku givens to start from."""

import asyncio
import secrets
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path, Query, Request
from pydantic import BaseModel, Field

from shiftora.games.sudoku import generator
from shiftora.games.sudoku.flaws import flaw
from shiftora.games.sudoku.grid import line
from shiftora.games.sudoku.intents import Line
from shiftora.games.sudoku.puzzles import parse_puzzle
from shiftora.games.tiles import solver as tiles
from shiftora.games.tiles.rules import NEIGHBOURS, SOLVED_BOARD, SPACE, Board, slid
from shiftora.games.web.problems import documented

_DIRECTIONS = {-3: "up", 3: "down", -1: "left", 1: "right"}
"""By how far the space is from the tile, in cells."""

Seed = Annotated[
    int, Query(default_factory=lambda: secrets.randbelow(10**9), description="Random if omitted.")
]


class SlideJson(BaseModel):
    cell: int
    direction: str = Field(description="The way that the tile moves: up, down, left or right.")
    board: str = Field(description="The board afterwards.")


class TilesBoard(BaseModel):
    board: str
    solved: bool
    slides: list[SlideJson]


class Solution(BaseModel):
    cells: list[int]


class PuzzleJson(BaseModel):
    givens: Line
    flaw: str | None = Field(description="Null if the puzzle has exactly one solution.")


def slides(board: Board) -> list[SlideJson]:
    """Every legal move, so that the page needs no rule of its own."""
    space = board.index(SPACE)
    return [
        SlideJson(cell=cell, direction=_DIRECTIONS[space - cell], board=line(slid(board, cell)))
        for cell in NEIGHBOURS[space]
    ]


def _shown(board: Board) -> TilesBoard:
    return TilesBoard(board=line(board), solved=board == SOLVED_BOARD, slides=slides(board))


async def _board(board: Annotated[str, Path(examples=["123406758"])]) -> Board:
    return tiles.parse_board(board)


NamedBoard = Annotated[Board, Depends(_board)]

router = APIRouter(
    tags=["puzzles"],
    responses=documented(
        {
            400: "The input is malformed or out of range.",
            "default": "A foreign Host or Origin (403), or a body that is too large (413).",
        }
    ),
)


@router.get("/tiles/{board}")
def get_tiles(board: NamedBoard) -> TilesBoard:
    """A board, given as its tiles row by row with 0 for the space, and the moves from it."""
    return _shown(board)


@router.get("/tiles/{board}/solution", responses=documented({409: "It has no solution."}))
def solve_tiles(board: NamedBoard) -> Solution:
    """The shortest list of cells to slide."""
    return Solution(cells=tiles.shortest_solution(board))


@router.get("/puzzles/tiles")
def scramble_tiles(
    distance: Annotated[int, Query(ge=1, le=tiles.MAX_DISTANCE)], seed: Seed
) -> TilesBoard:
    """A board exactly `distance` moves from the goal."""
    return _shown(tiles.scramble(distance, seed))


@router.get("/puzzles/sudoku")
def generate_sudoku(
    difficulty: Literal["easy", "medium", "hard", "expert"], seed: Seed
) -> PuzzleJson:
    """A puzzle with exactly one solution."""
    return PuzzleJson(givens=line(generator.generate(difficulty, seed)), flaw=None)


_FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_BODY = {"requestBody": {"required": True, "content": _FILE}}


@router.post("/puzzles/sudoku", openapi_extra=FILE_BODY)
async def read_sudoku(
    request: Request,
    index: Annotated[int | None, Query(ge=1, description="Which puzzle of a collection.")] = None,
) -> PuzzleJson:
    """Read a puzzle file from its bytes. A collection needs `index`; `puzzles` is its size."""
    grid = await asyncio.to_thread(parse_puzzle, await request.body(), index)
    return PuzzleJson(givens=line(grid), flaw=await asyncio.to_thread(flaw, grid))
