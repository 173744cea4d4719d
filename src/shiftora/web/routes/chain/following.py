"""Following a write that a browser wallet was asked to send, whether or not it said that it had.

A page that is reloaded while the wallet's dialog is open never learns the hash. The transaction is
then found by the reviewed nonce or, as wallets may choose their own, by the predicted event.
"""

from contextlib import suppress

from shiftora.builds.abi import RawLog
from shiftora.errors import NotKnownYet
from shiftora.evidence.review import Review
from shiftora.evidence.verdict import Finding
from shiftora.rpc import calls
from shiftora.rpc.flight import UNKNOWN_HASH, Flight, Wait
from shiftora.rpc.logs import NEAR, LogsGone, Scanner
from shiftora.rpc.node import NodeError
from shiftora.web.routes.chain.bodies import FlightJson
from shiftora.workflows import predictions
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.verify.outcome import Outcome, conclude

_ONE_LOOK = Wait(timeout=0)


def look(
    deployment: Deployment, review: Review, last_seen: FlightJson
) -> tuple[Outcome, FlightJson]:
    """The outcome so far, and the flight to look from next time."""
    head = deployment.pin()  # a dead node is an error here, where `conclude` would say "pending"
    if last_seen.hash and last_seen.seen and _ends_before(deployment, head, last_seen.seen.block):
        why = f"block {last_seen.seen.block} held it, but the node's chain now ends before that"
        return Outcome(Finding("reorged", why), last_seen.hash, review), last_seen
    node = deployment.node.reader()
    flight = Flight(
        hash=last_seen.hash or UNKNOWN_HASH,
        sender=last_seen.sender or review.account,
        nonce=review.nonce if last_seen.nonce is None else last_seen.nonce,
        seen=last_seen.seen,
    )
    outcome = conclude(node, review, flight, _ONE_LOOK)
    verdict, found = outcome.finding.verdict, None
    if last_seen.hash is None:
        found = _logged(deployment, review, head)
        if not found and outcome.record and verdict != "replaced":
            found = outcome.transaction_hash
    elif verdict == "pending" and not node.ask(calls.transaction(last_seen.hash)):
        found = _logged(deployment, review, head)  # a smart account's "hash" is not a transaction's
    if found:
        flight.hash = found
        outcome = conclude(node, review, flight, _ONE_LOOK)
    known = None if flight.hash == UNKNOWN_HASH else flight.hash
    return outcome, FlightJson(
        hash=known, sender=flight.sender, nonce=flight.nonce, seen=flight.seen
    )


def in_pool(deployment: Deployment, flight: FlightJson) -> dict[str, bool]:
    """Whether the node holds a transaction with an unsettled flight's nonce, or its hash."""
    if flight.sender is None or flight.nonce is None:
        return {}
    next_nonce, known = deployment.node.batch(
        calls.nonce(flight.sender, None), calls.transaction(flight.hash or UNKNOWN_HASH)
    )
    in_use = next_nonce > flight.nonce
    return {"nonce_in_use": in_use, "under_another_hash": in_use and not known}


def _ends_before(deployment: Deployment, head: int, block: int) -> bool:
    """Whether the chain was rewound, as a test chain can be. A node that lags gets a moment."""
    try:
        return head < block and deployment.pin(not_before=block) < block
    except NotKnownYet:
        return deployment.pin() < block


def _logged(deployment: Deployment, review: Review, head: int) -> str | None:
    """The transaction that has logged the predicted event since the review, if one has."""
    game = predictions.game_of(review)
    scanner = Scanner(deployment.node, review.account, NEAR)
    since = scanner.back([review.contract.lower()], review.block + 1, head)
    with suppress(NodeError, LogsGone):  # a node that serves no logs can still be followed by nonce
        if game.store_state(deployment.read(game, review.account, head).state) != review.before:
            for log in (log for _, logs in since for log in logs):
                if predictions.log_of(RawLog(log.topics, log.data)) == review.event:
                    return log.transaction_hash
    return None
