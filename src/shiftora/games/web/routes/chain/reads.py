"""Reading one wallet's games. These routes block, so FastAPI runs them in threads."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path

from shiftora.games import GAMES
from shiftora.games.chain.deployed import read
from shiftora.games.replay.current import standing
from shiftora.games.replay.history import history
from shiftora.games.sudoku.hints import hint
from shiftora.games.sudoku.intents import positions, timeline
from shiftora.games.web.routes.chain.faults import FAULTS
from shiftora.games.web.routes.chain.scans import ScanName
from shiftora.games.web.routes.chain.site import Served
from shiftora.games.web.routes.game_json import HintJson, Json, square
from shiftora.games.web.routes.puzzles import slides
from shiftora.rpc import calls
from shiftora.workflows.wallets import parse_address


async def _account(account: Annotated[str, Path(examples=["0x" + "11" * 20])]) -> str:
    return parse_address(account)


async def _game(game: Annotated[str, Path(json_schema_extra={"enum": [*GAMES]})]) -> str:
    if game not in GAMES:
        raise HTTPException(404)
    return game


Account = Annotated[str, Depends(_account)]
GameName = Annotated[str, Depends(_game)]

router = APIRouter(prefix="/chain", tags=["chain"], responses=FAULTS)


@router.get("/genesis")
def get_genesis(site: Served) -> Json:
    """The `hash` of block 0, or null if the node lacks it. A restarted test chain has a new one."""
    site.deployment.pin()
    return {"hash": site.deployment.node.ask(calls.block_hash(0).optional())}


@router.get("/scans/{name}")
async def get_scan(site: Served, name: str) -> Json | None:
    """The blocks `done`, of the `total`, by the request with this `scan`; or null."""
    blocks = site.scans.progress(name)
    return blocks and {"done": blocks[0], "total": blocks[1]}


@router.get("/accounts/{account}/tiles")
def get_chain_tiles(site: Served, account: Account) -> Json:
    """The state, and the slides that it allows."""
    reading = read(site.deployment, "tiles", account)
    state = reading.state
    return reading.as_json() | {"slides": slides(state.board) if state.active else []}


@router.get("/accounts/{account}/sudoku/timeline")
def get_timeline(site: Served, account: Account, scan: ScanName = None) -> Json:
    """This round's placements, the redo tail included, and the position among them."""
    with site.scans.named(scan):
        line = timeline(standing(read(site.deployment, "sudoku", account)))
    placements = [{**square(cell), "digit": digit} for cell, digit in line.placements]
    return {"position": line.position, "placements": placements}


@router.get("/accounts/{account}/sudoku/hint", response_model=HintJson)
def get_chain_hint(site: Served, account: Account, scan: ScanName = None) -> Json:
    with site.scans.named(scan):
        return hint(positions(standing(read(site.deployment, "sudoku", account)))).as_json()


@router.get("/accounts/{account}/history")
def get_history(site: Served, account: Account, scan: ScanName = None) -> Json:
    """What `shiftora history --json` prints."""
    with site.scans.named(scan):
        return history(site.deployment, account).as_json()


@router.get("/accounts/{account}/{game}")
def get_chain_game(site: Served, account: Account, game: GameName) -> Json:
    """The state."""
    return read(site.deployment, game, account).as_json()
