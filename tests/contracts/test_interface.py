"""What the contracts offer, and that they offer nothing else and take no ether."""

import ape
import pytest
from ape.exceptions import ContractLogicError

from shiftora.games.game import Action
from tests.contracts.chain import send_raw
from tests.contracts.puzzle import PUZZLE, batch, board

GUARDS = "uint64 expectedRound, uint32 expectedMoves"
OUTCOME = "uint256[2] board, uint32 moves, bool solved"
ACCOUNT = "address indexed account, uint64 round"
INTERFACES = {
    "ShiftoraTiles": {
        "constructor()",
        "INITIAL_BOARD() -> uint64",
        "SOLVED_BOARD() -> uint64",
        "puzzles(address account) -> (uint64,uint32,uint64,uint8,bool)",
        "reset()",
        f"slide(uint8 cell, {GUARDS})",
        f"Reset({ACCOUNT}, uint64 board)",
        f"Slid({ACCOUNT}, uint8 cell, uint64 board, uint32 moves, bool solved)",
    },
    "Sudoku": {
        "constructor()",
        "start(uint256[2] board)",
        "init_game(uint8[] puzzle)",
        "reset(uint8[] puzzle)",
        "submit_value(uint8 row, uint8 col, uint8 digit)",
        f"place(uint8 row, uint8 col, uint8 digit, {GUARDS})",
        f"place_many(bytes placements, {GUARDS})",
        f"replay(bytes placements, {GUARDS})",
        f"set_board(uint256[2] board, uint32 position, {GUARDS})",
        "get_state() -> (uint8, uint32)",
        "get_state(address account) -> (uint8, uint32)",
        "get_cell(uint8 row, uint8 col) -> (uint8, bool)",
        "get_cell(uint8 row, uint8 col, address account) -> (uint8, bool)",
        "is_solved() -> bool",
        "is_solved(address account) -> bool",
        "puzzles(address account) -> (uint64,uint32,uint256[2],bool)",
        f"Reset({ACCOUNT}, uint256[2] board)",
        f"Placed({ACCOUNT}, uint8 row, uint8 col, uint8 digit, {OUTCOME})",
        f"PlacedMany({ACCOUNT}, bytes placements, {OUTCOME})",
        f"Replayed({ACCOUNT}, bytes placements, {OUTCOME})",
        f"BoardSet({ACCOUNT}, uint32 position, {OUTCOME})",
    },
}
EVERY_WRITE = {
    "tiles": [Action("reset"), Action("slide", (1, 1, 0))],
    "sudoku": [
        Action("init_game", (PUZZLE,)),
        Action("reset", (PUZZLE,)),
        Action("submit_value", (0, 2, 4)),
        Action("place", (0, 2, 4, 2, 1)),
        Action("place_many", (batch((2, 4)), 2, 2)),
        Action("replay", (b"", 2, 3)),
        Action("set_board", (board(PUZZLE, [(2, 4)]), 1, 2, 4)),
        Action("start", (board(PUZZLE),)),
    ],
}


@pytest.fixture(params=["tiles", "sudoku"])
def player(request, tiles_players, sudoku_players):
    return {"tiles": tiles_players, "sudoku": sudoku_players}[request.param][0]


def reverts_with_no_reason():
    """The compiler's own checks give none, and Ape words that as its default message."""
    return ape.reverts(ContractLogicError.DEFAULT_MESSAGE)


@pytest.mark.parametrize("name", INTERFACES)
def test_the_abi_is_exactly_the_published_interface(compiled, name):
    assert {entry.signature for entry in compiled[name].contract_type.abi} == INTERFACES[name]


def test_every_write_reverts_with_value_and_succeeds_without(player):
    actions = EVERY_WRITE[player.game.name]
    writes = player.contract.contract_type.mutable_methods
    assert {action.function for action in actions} == {write.name for write in writes}
    for action in actions:
        with reverts_with_no_reason():
            send_raw(player.wallet, player.contract, player.game.calldata(action), value=1)
        player.play(action.function, *action.args)
    assert player.contract.balance == 0


def test_deployment_reverts_with_value(player):
    init_code = player.contract.contract_type.get_deployment_bytecode()
    with reverts_with_no_reason():
        send_raw(player.wallet, None, init_code, value=1)


@pytest.mark.parametrize(("data", "value"), [(b"", 0), (b"", 1), (b"\xde\xad\xbe\xef", 0)])
def test_there_is_no_fallback(player, data, value):
    with reverts_with_no_reason():
        send_raw(player.wallet, player.contract, data, value)


def test_an_argument_too_wide_for_its_type_is_not_truncated(player):
    start, *_, action = EVERY_WRITE[player.game.name][:3]
    player.play(start.function, *start.args)
    calldata = bytearray(player.game.calldata(action))
    calldata[4 + 30] = 1  # Adds 256 to the first argument, a uint8.
    with reverts_with_no_reason():
        send_raw(player.wallet, player.contract, bytes(calldata))
    player.play(action.function, *action.args)
