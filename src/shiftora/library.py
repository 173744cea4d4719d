"""Two functions for other people's test suites. They take Ape's objects or web3.py's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eth_utils.hexadecimal import encode_hex
from hexbytes import HexBytes

from shiftora.builds.abi import Abi
from shiftora.builds.registry import current_builds, packaged
from shiftora.errors import BadInput
from shiftora.evidence.document import hash_of
from shiftora.evidence.review import Log
from shiftora.evidence.verdict import judge_receipt, logs_for
from shiftora.games.game import Action, Game
from shiftora.games.registry import current_game, game_by_hash
from shiftora.workflows import predictions
from shiftora.workflows.wallets import parse_address


@dataclass(frozen=True)
class Expected:
    """What the rules predict for one write: the wallet's next game, and the exact log."""

    game: str
    contract: str
    account: str
    round: int
    moves: int
    board: tuple[int, ...]
    solved: bool
    topics: tuple[bytes, ...]
    data: bytes


def predict(contract: Any, account: Any, function: str, *args: Any) -> Expected:
    """Predict `contract.function(*args)` from `account`. Call it before sending.

    It reads the account's game from the contract. A write that the contract would revert raises
    `Refusal`, whose `reason` is the revert string.
    """
    address = parse_address(str(getattr(account, "address", account)))
    game = _game_of(contract)
    state = game.state_of(*(contract.caller if _is_web3(contract) else contract).puzzles(address))
    action = Action(function, tuple(bytes(a) if isinstance(a, bytearray) else a for a in args))
    game.calldata(action)  # refuses arguments that do not fit the function
    after, event = game.predict(state, address, action)
    outcome = after.round, after.moves, after.board, after.solved
    return Expected(game.name, str(contract.address), address, *outcome, *event)


def assert_receipt(receipt: Any, expected: Expected) -> None:
    """Raise `AssertionError` unless the contract logged just the expected event for the account."""
    __tracebackhide__ = True
    fields = receipt if isinstance(receipt, Mapping) else getattr(receipt, "__dict__", {})
    if "status" not in fields or "logs" not in fields:
        raise BadInput("that is not a receipt: it has no status and logs")
    status = fields["status"]
    logs = [
        {
            "address": log["address"],
            "topics": list(map(_hex, log["topics"])),
            "data": _hex(log["data"]),
        }
        for log in fields["logs"]
    ]
    plain = {"status": status if isinstance(status, str) else hex(status), "logs": logs}
    event = Log(topics=list(map(encode_hex, expected.topics)), data=encode_hex(expected.data))
    finding = judge_receipt(expected.contract, expected.account, event, plain)
    if finding.verdict != "matched":
        game = current_game(expected.game)
        lines = [": ".join(finding), f"predicted: {predictions.event_text(game, event)}"]
        for log in logs_for(expected.contract, expected.account, logs):
            lines.append(f"actual:    {predictions.event_text(game, log)}")
        raise AssertionError("\n".join(lines))


def _game_of(contract: Any) -> Game[Any]:
    """By its code; or, for a contract that was edited, the newest build that has its functions."""
    if _is_web3(contract):
        code, abi = contract.w3.eth.get_code(contract.address), contract.abi
    else:
        code, abi = contract.code, contract.contract_type.model_dump(by_alias=True)["abi"]
    offered = {function.signature for function in Abi(abi).functions}
    alike = (
        build.runtime_hash
        for build in reversed(packaged())
        if offered >= {function.signature for function in build.interface.functions}
    )
    game = game_by_hash(hash_of(HexBytes(code))) or game_by_hash(next(alike, ""))
    if game is None:
        raise BadInput(f"the contract is none of {', '.join(current_builds())}")
    return game


def _is_web3(contract: Any) -> bool:
    return hasattr(type(contract), "all_functions")


def _hex(value: str | bytes) -> str:
    return HexBytes(value).to_0x_hex()
