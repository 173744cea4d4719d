"""Following a write that a browser wallet was asked to send, whether or not it said that it had.

A page that is reloaded while the wallet's dialog is open never learns the hash. The transaction is
then found by the reviewed nonce or, as wallets may choose their own, by the predicted event.
"""

from contextlib import suppress

from shiftora.errors import NotKnownYet
from shiftora.evidence.checks import Finding
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import Plan
from shiftora.games.chain import moves
from shiftora.games.chain.deployed import read_state
from shiftora.rpc import calls
from shiftora.rpc.flight import ONE_LOOK, UNKNOWN_HASH, Flight
from shiftora.rpc.logs import NEAR, LogsGone, Scanner
from shiftora.rpc.node import NodeError
from shiftora.workflows.check.landed import follow_to_outcome
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.predict.proposal import Proposal


def look(deployment: Deployment, reviewed: Proposal, flight: Flight) -> Outcome:
    """The outcome so far. It updates `flight`, whose hash may be `UNKNOWN_HASH`."""
    head = deployment.pin()  # so that a dead node is an error here, and not "pending"
    review, node = reviewed.plan, deployment.node.reader()
    has_hash = flight.hash != UNKNOWN_HASH
    if has_hash and flight.seen and _ends_before(deployment, head, flight.seen.block):
        why = f"block {flight.seen.block} held it, but the node's chain now ends before that"
        return Outcome(Finding("reorged", why), flight.hash, review, reviewed.directory)
    outcome = follow_to_outcome(node, review, flight, ONE_LOOK)
    verdict, found = outcome.finding.verdict, None
    if not has_hash:
        found = _logged(deployment, review, head)
        if not found and outcome.record and verdict != "replaced":
            found = outcome.transaction_hash
    elif verdict == "pending" and not node.ask(calls.transaction(flight.hash)):
        found = _logged(deployment, review, head)  # a smart account's "hash" is not a transaction's
    if not found:
        return outcome
    flight.hash = found
    return follow_to_outcome(node, review, flight, ONE_LOOK)


def in_pool(deployment: Deployment, flight: Flight) -> dict[str, bool]:
    """Whether the node holds a transaction with an unsettled flight's nonce, or its hash."""
    next_nonce, known = deployment.node.batch(
        calls.nonce(str(flight.sender), None), calls.transaction(flight.hash)
    )
    in_use = next_nonce > flight.nonce
    return {"nonce_in_use": in_use, "under_another_hash": in_use and not known}


def _ends_before(deployment: Deployment, head: int, block: int) -> bool:
    """Whether the chain was rewound, as a test chain can be. A node that lags gets a moment."""
    try:
        return head < block and deployment.pin(not_before=block) < block
    except NotKnownYet:
        return deployment.pin() < block


def _logged(deployment: Deployment, review: Plan, head: int) -> str | None:
    """The transaction that has logged the predicted event since the review, if one has."""
    (planned,), account = review.steps, review.sender
    game, contract, (before, _) = moves.game_of(planned), str(planned.to), moves.stated(planned)
    predicted = [event.log for event in planned.events or ()]
    since = Scanner(deployment.node, account, NEAR).back([contract], (review.block or 0) + 1, head)
    with suppress(NodeError, LogsGone):  # a node that serves no logs can still be followed by nonce
        if game.store_state(read_state(deployment.node, game, contract, account, head)) != before:
            for log in (log for _, logs in since for log in logs):
                if Log(log.address, log.topics, log.data) in predicted:
                    return log.transaction_hash
    return None
