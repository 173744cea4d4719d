"""Practice games as the REST API shows them. Rows, columns and units count from 1."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from shiftora.games.practice import PracticeGame
from shiftora.games.practice.board import Status
from shiftora.games.practice.game import Effect
from shiftora.games.practice.messages import Contradiction, NoCandidate, Source
from shiftora.games.sudoku.grid import UNITS, line
from shiftora.games.sudoku.intents import Line, OneToNine

Difficulty = Annotated[
    str | None, Field(description="Null unless the givens have exactly one solution.")
]


class Square(BaseModel):
    row: OneToNine
    column: OneToNine


class Placement(Square):
    digit: OneToNine


class CellJson(Square):
    digit: OneToNine | None
    source: Source | None
    candidates: list[OneToNine] = Field(description="A filled cell has none.")
    notes: list[OneToNine] = Field(description="The player's pencil marks. A filled cell has none.")


class MoveJson(Square):
    digit: OneToNine | None = Field(description="Null if the move erased its cell.")
    deductions: int = Field(description="How many followed from this move.")
    replaces: OneToNine | None = Field(description="The digit that a correction took away.")
    dropped: list[Placement] = Field(description="Later moves that repeated a correction's digit.")


class UnitJson(BaseModel):
    kind: Literal["row", "column", "box"]
    number: OneToNine


class Where(BaseModel):
    """A contradiction: a cell with no candidate, or a unit with no place for a digit."""

    text: str
    cells: list[Square] = Field(description="The one cell, or the nine of the unit.")
    unit: UnitJson | None
    digit: OneToNine | None


class GameJson(BaseModel):
    id: str
    state: Status
    position: int = Field(description="How many of the moves are on the board.")
    cells: list[CellJson]
    moves: list[MoveJson] = Field(description="The redo tail included.")
    givens: Line
    deductions: bool
    difficulty: Difficulty
    waves: list[list[Placement]] = Field(
        description="The cascade that led here: the move or the givens, then waves of deductions."
    )
    contradiction: Where | None


class GameAfterMove(GameJson):
    outcome: Literal["Accepted", "Unchanged"]


class GameSummary(BaseModel):
    id: str
    state: Status
    position: int
    move_count: int
    givens: Line
    deductions: bool
    created: str = Field(json_schema_extra={"format": "date-time"})
    updated: str = Field(json_schema_extra={"format": "date-time"})
    difficulty: Difficulty
    filled: int | None = Field(description="How many of the 81 cells hold a digit, if known.")


class HintJson(BaseModel):
    """`shiftora sudoku hint --json` prints the same."""

    kind: str = Field(
        description="`naked_single` or `hidden_single`; `locked_candidates` or `pair`, if those"
        " expose a single; `from_solution`, if nothing simpler does; `dead_end`, for the oldest"
        " digit that leaves no solution; `solved`; or `unsolvable`, if the givens have no solution."
    )
    text: str
    row: OneToNine | None
    column: OneToNine | None
    digit: OneToNine | None
    position: int | None = Field(description="The last position that still has a solution.")
    moves_back: int = Field(description="How many moves ago that position was.")
    clue: str | None = Field(description="Where to look for the digit, without naming it.")
    cells: list[Square] = Field(description="The cells that the clue speaks of.")


Json = dict[str, object]


def square(cell: int) -> Json:
    return {"row": cell // 9 + 1, "column": cell % 9 + 1}


def where(contradiction: Contradiction | None) -> Json | None:
    if contradiction is None:
        return None
    text = str(contradiction)
    if isinstance(contradiction, NoCandidate):
        return {"text": text, "cells": [square(contradiction.cell)], "unit": None, "digit": None}
    unit, digit = contradiction
    return {
        "text": text,
        "cells": [square(cell) for cell in UNITS[unit]],
        "unit": {"kind": ("row", "column", "box")[unit // 9], "number": unit % 9 + 1},
        "digit": digit,
    }


def _move(effect: Effect) -> Json:
    return {
        **square(effect.cell),
        "digit": effect.digit or None,
        "deductions": effect.deductions,
        "replaces": effect.replaces or None,
        "dropped": [{**square(cell), "digit": digit} for cell, digit in effect.dropped],
    }


def game_json(game: PracticeGame) -> Json:
    saved, latest = game.saved, game.latest
    return {
        "id": saved.id,
        "state": latest.state,
        "position": saved.history.position,
        "cells": [
            {
                **square(cell),
                "digit": digit or None,
                "source": latest.sources[cell],
                "candidates": latest.candidates(cell),
                "notes": game.notes(cell),
            }
            for cell, digit in enumerate(latest.grid)
        ],
        "moves": [_move(game.effect(position)) for position in range(1, len(game.cascades))],
        "givens": line(saved.givens),
        "deductions": saved.deductions,
        "difficulty": game.difficulty,
        "waves": [
            [{**square(cell), "digit": digit} for cell, digit, _ in wave.placements]
            for wave in latest.waves
        ],
        "contradiction": where(latest.contradiction),
    }
