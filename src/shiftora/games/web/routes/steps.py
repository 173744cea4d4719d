"""A game as a stream of steps. A client that applies them in order has the game's grid."""

import json
from collections.abc import AsyncIterator, Iterator

from shiftora.errors import ShiftoraError
from shiftora.games.practice import PracticeGame
from shiftora.games.practice.board import Cascade
from shiftora.games.practice.messages import ALL_DIGITS, DIGITS_IN
from shiftora.games.web.routes.game_json import Json, square, where


async def step_events(games: AsyncIterator[PracticeGame], follow: bool) -> AsyncIterator[str]:
    """Server-sent events that take a client from nothing to each of `games` in turn."""
    sent: tuple[Cascade, ...] = ()
    try:
        async for game in games:
            if not sent or game.played[: len(sent)] != sent:
                sent = ()
                yield _event({"kind": "Reset"})
            for position in range(len(sent), len(game.played)):
                yield "".join(map(_event, _steps(game, position)))
            sent = game.played
            if not follow:
                return
    except ShiftoraError as error:  # the status has been sent; an EventSource will reconnect
        yield _event({"kind": "Failed", "detail": str(error)})


def _steps(game: PracticeGame, position: int) -> Iterator[Json]:
    cascade, moves = game.cascades[position], game.saved.history.moves
    before: tuple[int, ...] = (ALL_DIGITS,) * 81
    if position and game.cascades[position - 1].corrected_by(*moves[position - 1]):
        # A correction starts a fresh grid.
        yield {"kind": "Reset"}
    elif position:
        before = game.cascades[position - 1].waves[-1].candidates
    for number, wave in enumerate(cascade.waves):
        when = {"position": position, "wave": number}
        for cell, digit, source in wave.placements:
            yield {"kind": "Filled", **when, **square(cell), "digit": digit, "source": source}
        filled = {placement.cell for placement in wave.placements}
        for cell, (old, new) in enumerate(zip(before, wave.candidates, strict=True)):
            if cell not in filled:
                for digit in DIGITS_IN[old & ~new]:
                    yield {"kind": "CandidateLost", **when, **square(cell), "digit": digit}
        before = wave.candidates
    yield {
        "kind": "Settled",
        "position": position,
        "state": cascade.state,
        "contradiction": where(cascade.contradiction),
    }


def _event(step: Json) -> str:
    return f"data: {json.dumps(step)}\n\n"
