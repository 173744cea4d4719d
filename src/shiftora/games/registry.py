"""Finding a game, by its name or by the code of one of its builds."""

import importlib
from functools import cache
from typing import Any

from shiftora.builds import registry as builds
from shiftora.games import GAMES
from shiftora.games.game import Game


def game_class(name: str) -> type[Game[Any]]:
    found: type[Game[Any]] = importlib.import_module(f"shiftora.games.{name}.game").GAME
    return found


@cache
def current_game(name: str) -> Game[Any]:
    """A game as a new deployment plays it."""
    return game_class(name)(builds.current_build(game_class(name).contract))


@cache
def game_by_hash(runtime_hash: str | None) -> Game[Any] | None:
    build = builds.by_runtime_hash(runtime_hash) if runtime_hash else None
    if build is None:
        return None
    return next(
        (game(build) for game in map(game_class, GAMES) if game.contract == build.name), None
    )
