"""The REST API of practice games."""

import asyncio
import json
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, field_validator

from shiftora.errors import BadInput
from shiftora.games.sudoku.grid import EMPTY_GRID, Grid
from shiftora.games.sudoku.puzzles import parse_puzzle
from shiftora.practice import Practice
from shiftora.web.problems import documented
from shiftora.web.routes import game_json as shapes
from shiftora.web.routes.game_json import Json, OneToNine, game_json
from shiftora.web.routes.steps import step_events


class _Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    @field_validator("*", mode="before")
    @classmethod
    def _whole_numbers(cls, value: object) -> object:
        """In JSON Schema 7.0 is an integer, though "7" and true are not."""
        return int(value) if isinstance(value, float) and value.is_integer() else value


class NewGame(_Body):
    puzzle: str | list[Any] | None = Field(
        None,
        description="The text of a puzzle file, or the cells as a list. Omit it to start empty.",
        examples=[
            "..53.....8......2..7..1.5..4....53...1..7...6..32...8..6.5....9..4....3......97.."
        ],
    )
    index: int | None = Field(None, ge=1, description="Which puzzle of a collection, from 1.")
    deductions: bool = True

    def givens(self) -> Grid:
        if self.puzzle is not None:
            text = self.puzzle if isinstance(self.puzzle, str) else json.dumps(self.puzzle)
            return parse_puzzle(text, self.index)
        if self.index is not None:
            raise BadInput("index chooses from a collection, but no puzzle was sent")
        return EMPTY_GRID


class NewMove(_Body):
    digit: OneToNine


class NewPosition(_Body):
    position: int = Field(ge=0, description="At most the number of moves.")


async def _practice(request: Request) -> Practice:
    practice: Practice = request.app.state.practice
    return practice


async def _cell(
    row: Annotated[int, Path(ge=1, le=9)], column: Annotated[int, Path(ge=1, le=9)]
) -> int:
    return 9 * (row - 1) + column - 1


Games = Annotated[Practice, Depends(_practice)]
GameId = Annotated[str, Path(alias="id")]
CellIndex = Annotated[int, Depends(_cell)]

_UNKNOWN = documented({404: "There is no such game."})

router = APIRouter(
    prefix="/games",
    tags=["practice"],
    responses=documented(
        {
            400: "The input is malformed or out of range.",
            503: "The broker or the log is unavailable; nothing was recorded.",
            "default": "A foreign Host or Origin (403), or a body that is too large (413).",
        }
    ),
)


@router.post(
    "",
    status_code=201,
    response_model=shapes.GameJson,
    responses={201: {"headers": {"Location": {"required": True, "schema": {"type": "string"}}}}},
)
async def create_game(games: Games, response: Response, body: NewGame | None = None) -> Json:
    """Start a game, empty or from a puzzle that has a solution."""
    body = body or NewGame()
    game = await games.create(await asyncio.to_thread(body.givens), body.deductions)
    response.headers["Location"] = f"/games/{game.saved.id}"
    return game_json(game)


@router.get("", response_model=list[shapes.GameSummary])
async def list_games(games: Games) -> list[Json]:
    """Every saved game, the most recently played first."""
    return [summary._asdict() for summary in await games.summaries()]


@router.get("/{id}", response_model=shapes.GameJson, responses=_UNKNOWN)
async def get_game(games: Games, game_id: GameId) -> Json:
    return game_json(await games.game(game_id))


@router.put(
    "/{id}/cells/{row}/{column}",
    response_model=shapes.GameAfterMove,
    responses=_UNKNOWN | documented({409: "The move is rejected; `reason` says why."}),
)
async def place_move(games: Games, game_id: GameId, cell: CellIndex, body: NewMove) -> Json:
    """Place a digit. The answer comes once the cascade has settled and the move is on disk."""
    game, accepted = await games.move(game_id, cell, body.digit)
    return {**game_json(game), "outcome": "Accepted" if accepted else "Unchanged"}


@router.get("/{id}/cells/{row}/{column}/candidates", responses=_UNKNOWN)
async def get_candidates(games: Games, game_id: GameId, cell: CellIndex) -> list[OneToNine]:
    return list((await games.game(game_id)).latest.candidates(cell))


@router.put("/{id}/position", response_model=shapes.GameJson, responses=_UNKNOWN)
async def set_position(games: Games, game_id: GameId, body: NewPosition) -> Json:
    """Undo, redo or jump."""
    return game_json(await games.goto(game_id, body.position))


@router.get("/{id}/hint", response_model=shapes.HintJson, responses=_UNKNOWN)
async def get_hint(games: Games, game_id: GameId) -> Json:
    """The next digit and the reason for it, or the position to go back to."""
    return (await games.hint(game_id)).as_json()


@router.get(
    "/{id}/steps",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}, **_UNKNOWN},
)
async def get_steps(
    games: Games,
    game_id: GameId,
    follow: Annotated[bool, Query(description="Stay open for the steps to come.")] = True,
) -> StreamingResponse:
    """Server-sent events: the steps that built the grid, and then each new one."""
    await games.game(game_id)  # an unknown game is a 404, not a stream
    events = step_events(games.follow(game_id), follow)
    return StreamingResponse(
        events, media_type="text/event-stream", headers={"Cache-Control": "no-store"}
    )
