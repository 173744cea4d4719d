"""The symbol and the decimals of each token that some steps move or approve."""

from collections.abc import Iterable, Sequence

from eth_hash.auto import keccak

from shiftora.builds.abi import AbiFunction
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import Step
from shiftora.evidence.tokens import Token, may_move_a_token
from shiftora.workflows.predict.simulators.scenario import Run

_SYMBOL = AbiFunction({"name": "symbol", "inputs": [], "outputs": [{"type": "string"}]})
_DECIMALS = AbiFunction({"name": "decimals", "inputs": [], "outputs": [{"type": "uint8"}]})
_LONGEST_SYMBOL = 32
_APPROVAL = keccak(b"Approval(address,address,uint256)")


def tokens_in(runs: Iterable[Run]) -> list[str]:
    """Those that are moved, or that an allowance is given in."""
    logs = (log for run in runs for log in run.logs)
    return list(
        dict.fromkeys(log.address for log in logs if may_move_a_token(log) or _is_an_approval(log))
    )


def _is_an_approval(log: Log) -> bool:
    """An NFT's has a fourth topic."""
    return len(log.topics) == 3 and log.topics[0] == _APPROVAL


def token_views(addresses: Iterable[str]) -> list[Step]:
    """What `tokens_from` needs the answers to."""
    return [Step(at, 0, view.calldata([])) for at in addresses for view in (_SYMBOL, _DECIMALS)]


def tokens_from(addresses: Iterable[str], answers: Sequence[bytes | None]) -> dict[str, Token]:
    """One that does not give its decimals is left out, and so is shown in its smallest unit."""
    found = {}
    for address, symbol, decimals in zip(addresses, answers[::2], answers[1::2], strict=True):
        if places := _DECIMALS.results(decimals or b""):
            (text,) = _SYMBOL.results(symbol or b"") or ("",)
            found[address] = Token(symbol=text[:_LONGEST_SYMBOL], decimals=places[0])
    return found
