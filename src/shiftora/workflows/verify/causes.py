"""Why a write did not happen. A receipt does not say, so the rules or the node are asked."""

from contextlib import suppress

from shiftora.errors import ShiftoraError
from shiftora.evidence.review import Claim, Prediction
from shiftora.evidence.verdict import REVERTED, Finding, logs_for
from shiftora.games.refusal import Refusal
from shiftora.rpc.calls import Json
from shiftora.rpc.node import Call, NodeError
from shiftora.workflows import predictions
from shiftora.workflows.verify.past import Past


def explained(
    finding: Finding, past: Past, claim: Claim | None, transaction: Json, receipt: Json
) -> Finding:
    """The finding, with its cause if it lacks one and one can be found."""
    cause = None
    if isinstance(claim, Prediction) and (finding == REVERTED or finding.verdict == "diverged"):
        silent = not logs_for(claim.contract, claim.account, receipt["logs"])
        cause = _refusal(past, claim) if silent else None
    if finding == REVERTED:
        cause = cause or _replayed(past, transaction)
    return finding._replace(reason=f"{finding.reason}; {cause}") if cause else finding


def _refusal(past: Past, claim: Prediction) -> str | None:
    with suppress(ShiftoraError):
        game = predictions.game_of(claim)
        before = past.state(game, claim.contract, claim.account)
        try:
            game.play(before, predictions.action_of(claim))
        except Refusal as refusal:
            return None if past.rebuilt else f"the rules refuse it: {refusal}"
    return None


def _replayed(past: Past, transaction: Json) -> str | None:
    """A call runs only between blocks, so it is tried before this one and after it."""
    keys = ("from", "to", "gas", "value")
    message = {key: transaction[key] for key in keys if transaction.get(key)}
    for block in (past.block - 1, past.block):
        call = Call("eth_call", (message | {"data": transaction["input"]}, hex(block)), str)
        try:
            past.node.ask(call, retry=False)
        except NodeError as error:
            if any(word in error.said.lower() for word in ("revert", "gas", "evm")):
                return f"run again at block {block}, the node says: {error.said}"
        except ShiftoraError:
            return None
    return None
