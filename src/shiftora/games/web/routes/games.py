"""The REST API of practice games."""

import asyncio
import json
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from shiftora.errors import BadInput
from shiftora.games.practice import Practice, PracticeGame
from shiftora.games.practice.moves import ERASE
from shiftora.games.sudoku.grid import EMPTY_GRID, Grid
from shiftora.games.sudoku.intents import OneToNine
from shiftora.games.sudoku.puzzles import parse_puzzle
from shiftora.games.web.problems import documented
from shiftora.games.web.routes import game_json as shapes
from shiftora.games.web.routes.etags import ETAG, STALE, IfMatch, IfNoneMatch, etag
from shiftora.games.web.routes.game_json import Json, game_json
from shiftora.games.web.routes.steps import step_events


def _whole_number(value: object) -> object:
    """In JSON Schema 7.0 is an integer, though "7" and true are not."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


class _Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    _whole_numbers = field_validator("*", mode="before")(_whole_number)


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
    replace: bool = Field(
        False, description="Correct the cell if it holds or held an earlier move."
    )


class NewNotes(_Body):
    digits: list[Annotated[OneToNine, BeforeValidator(_whole_number)]] = Field(
        description="All of the cell's notes, in any order. An empty list clears them."
    )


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
_WRITE = _UNKNOWN | STALE | {200: {"headers": ETAG}}
_MOVE = _WRITE | documented(
    {409: "Rejected. `reason` is `not a candidate`, `filled`, `not a move` or `contradicted`."}
)
_LOCATION = {"Location": {"required": True, "schema": {"type": "string"}}}
_MOST_ROWS = 10**9

router = APIRouter(
    prefix="/games",
    tags=["practice"],
    responses=documented(
        {
            400: "The input is malformed or out of range, or the log is `damaged` (see `reason`).",
            503: "The broker or the log is unavailable; nothing was recorded.",
            "default": "A foreign Host or Origin (403), or a body that is too large (413).",
        }
    ),
)


def _tagged(game: PracticeGame, response: Response) -> Json:
    response.headers["ETag"] = etag(game.saved.revision)
    return game_json(game)


def _after_move(game: PracticeGame, accepted: bool, response: Response) -> Json:
    return {**_tagged(game, response), "outcome": "Accepted" if accepted else "Unchanged"}


@router.post(
    "",
    status_code=201,
    response_model=shapes.GameJson,
    responses={201: {"headers": _LOCATION | ETAG}},
)
async def create_game(games: Games, response: Response, body: NewGame | None = None) -> Json:
    """Start a game, empty or from a puzzle that has a solution."""
    body = body or NewGame()
    game = await games.create(await asyncio.to_thread(body.givens), body.deductions)
    response.headers["Location"] = f"/games/{game.saved.id}"
    return _tagged(game, response)


@router.get("", response_model=list[shapes.GameSummary])
async def list_games(
    games: Games,
    limit: Annotated[int, Query(ge=1, le=_MOST_ROWS)] = _MOST_ROWS,
    offset: Annotated[int, Query(ge=0, le=_MOST_ROWS)] = 0,
) -> list[Json]:
    """The saved games, the most recently played first."""
    return [summary._asdict() for summary in await games.summaries(limit, offset)]


@router.get(
    "/{id}",
    response_model=shapes.GameJson,
    responses=_UNKNOWN | {200: {"headers": ETAG}, 304: {"description": "It has not changed."}},
)
async def get_game(
    games: Games, game_id: GameId, known: IfNoneMatch, response: Response
) -> Json | Response:
    game = await games.game(game_id)
    if known is None or game.saved.revision in known:
        return Response(status_code=304, headers={"ETag": etag(game.saved.revision)})
    return _tagged(game, response)


@router.delete("/{id}", status_code=204, responses=_UNKNOWN | STALE)
async def delete_game(games: Games, game_id: GameId, seen: IfMatch) -> None:
    """Remove a game and its log for good, even a damaged one."""
    await games.delete(game_id, seen)


@router.put("/{id}/cells/{row}/{column}", response_model=shapes.GameAfterMove, responses=_MOVE)
async def place_move(
    games: Games, game_id: GameId, cell: CellIndex, body: NewMove, seen: IfMatch, response: Response
) -> Json:
    """Place a digit. The answer comes once the cascade has settled and the move is on disk.

    Repeating a move whose answer was lost is safe: it is `Unchanged`, and not recorded twice.
    """
    return _after_move(*await games.move(game_id, cell, body.digit, body.replace, seen), response)


@router.delete("/{id}/cells/{row}/{column}", response_model=shapes.GameAfterMove, responses=_MOVE)
async def erase_move(
    games: Games, game_id: GameId, cell: CellIndex, seen: IfMatch, response: Response
) -> Json:
    """Erase one move's digit and keep the others. This is a move too, so it can be undone."""
    return _after_move(*await games.move(game_id, cell, ERASE, seen=seen), response)


@router.get("/{id}/cells/{row}/{column}/candidates", responses=_UNKNOWN)
async def get_candidates(games: Games, game_id: GameId, cell: CellIndex) -> list[OneToNine]:
    return list((await games.game(game_id)).latest.candidates(cell))


@router.put(
    "/{id}/notes/{row}/{column}",
    response_model=shapes.GameJson,
    responses=_WRITE | documented({409: "The cell holds a digit."}),
)
async def set_notes(
    games: Games,
    game_id: GameId,
    cell: CellIndex,
    body: NewNotes,
    seen: IfMatch,
    response: Response,
) -> Json:
    """Set the pencil marks of an empty cell. They are saved with the game, but are not a move.

    So an undo leaves them alone. A filled cell hides its notes, and has them back if it is emptied.
    """
    return _tagged(await games.note(game_id, cell, body.digits, seen), response)


@router.put("/{id}/position", response_model=shapes.GameJson, responses=_WRITE)
async def set_position(
    games: Games, game_id: GameId, body: NewPosition, seen: IfMatch, response: Response
) -> Json:
    """Undo, redo or jump."""
    return _tagged(await games.goto(game_id, body.position, seen), response)


@router.get("/{id}/hint", response_model=shapes.HintJson, responses=_UNKNOWN)
async def get_hint(games: Games, game_id: GameId) -> Json:
    """The next digit and the reason for it, or the cell that is wrong."""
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
    """Server-sent events: the steps that built the grid, and then each new one.

    Each event's `data` is a JSON object. A client that applies them in order has the game's grid.
    By `kind`:

    - `Reset`: start from an empty grid. It comes first, and after an undo or a correction.
    - `Filled`, with `position`, `wave`, `row`, `column`, `digit` and `source`: a digit is placed.
    - `CandidateLost`, with the same but `source`: an empty cell loses a candidate.
    - `Settled`, with `position`, `state` and `contradiction`: a cascade has ended.
    - `Failed`, with `detail`: the game was deleted, or the broker or the log is unavailable.

    Another process's move arrives within a second. A slow reader skips moves that were undone.
    """
    await games.game(game_id)  # an unknown game is a 404, not a stream
    events = step_events(games.follow(game_id), follow)
    return StreamingResponse(
        events, media_type="text/event-stream", headers={"Cache-Control": "no-store"}
    )
