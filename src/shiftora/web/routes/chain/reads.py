"""Reading one wallet's games. These routes block, so FastAPI runs them in threads."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path

from shiftora.games import SUDOKU, TILES
from shiftora.games.game import Game, S
from shiftora.games.sudoku.hints import hint
from shiftora.web.routes.chain.faults import FAULTS
from shiftora.web.routes.chain.site import Served, Site
from shiftora.web.routes.game_json import HintJson, Json, square
from shiftora.web.routes.puzzles import slides
from shiftora.workflows.deployment import Reading
from shiftora.workflows.history.history import grids, history, timeline
from shiftora.workflows.wallets import parse_address


async def _account(account: Annotated[str, Path(examples=["0x" + "11" * 20])]) -> str:
    return parse_address(account)


Account = Annotated[str, Depends(_account)]

router = APIRouter(prefix="/chain/accounts/{account}", tags=["chain"], responses=FAULTS)


@router.get("/tiles")
def get_chain_tiles(site: Served, account: Account) -> Json:
    """The state, and the slides that it allows."""
    reading = _read(site, TILES, account)
    state = reading.state
    return reading.as_json() | {"slides": slides(state.board) if state.active else []}


@router.get("/sudoku")
def get_chain_sudoku(site: Served, account: Account) -> Json:
    return _read(site, SUDOKU, account).as_json()


@router.get("/sudoku/timeline")
def get_timeline(site: Served, account: Account) -> Json:
    """This round's placements, the redo tail included, and the position among them."""
    line = timeline(_read(site, SUDOKU, account))
    placements = [{**square(cell), "digit": digit} for cell, digit in line.placements]
    return {"position": line.position, "placements": placements}


@router.get("/sudoku/hint", response_model=HintJson)
def get_chain_hint(site: Served, account: Account) -> Json:
    return hint(grids(_read(site, SUDOKU, account))).as_json()


@router.get("/history")
def get_history(site: Served, account: Account) -> Json:
    """What `shiftora history --json` prints."""
    return history(site.deployment, account).as_json()


def _read(site: Site, game: Game[S], account: str) -> Reading[S]:
    return site.deployment.read(game, account, site.deployment.pin())
