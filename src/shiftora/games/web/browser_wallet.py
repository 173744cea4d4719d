"""Following a write that a browser wallet was asked to send, whether or not it said that it had.

A page that is reloaded while the wallet's dialog is open never learns the hash. The transaction is
then found by the reviewed nonce or, as wallets may choose their own, by the predicted event.
"""

from contextlib import suppress

from shiftora.errors import NotKnownYet
from shiftora.evidence.checks import Finding
from shiftora.evidence.facts import Log
from shiftora.evidence.review import Review
from shiftora.rpc import calls
from shiftora.rpc.flight import ONE_LOOK, UNKNOWN_HASH, Flight
from shiftora.rpc.logs import NEAR, LogsGone, Scanner
from shiftora.rpc.node import NodeError
from shiftora.workflows.check.landed import follow_to_outcome
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.predict import rules
from shiftora.workflows.predict.plans import plan_of


def look(deployment: Deployment, review: Review, flight: Flight) -> Outcome:
    """The outcome so far. It updates `flight`, whose hash may be `UNKNOWN_HASH`."""
    head = deployment.pin()  # so that a dead node is an error here, and not "pending"
    node, has_hash = deployment.node.reader(), flight.hash != UNKNOWN_HASH
    if has_hash and flight.seen and _ends_before(deployment, head, flight.seen.block):
        why = f"block {flight.seen.block} held it, but the node's chain now ends before that"
        return Outcome(Finding("reorged", why), flight.hash, plan_of([review]))
    outcome = follow_to_outcome(node, review.chain_id, [review], flight, ONE_LOOK)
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
    return follow_to_outcome(node, review.chain_id, [review], flight, ONE_LOOK)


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


def _logged(deployment: Deployment, review: Review, head: int) -> str | None:
    """The transaction that has logged the predicted event since the review, if one has."""
    game = rules.game_of(review)
    predicted = Log.from_json(dict(review.event) | {"address": review.contract})
    scanner = Scanner(deployment.node, review.account, NEAR)
    since = scanner.back([review.contract], review.block + 1, head)
    with suppress(NodeError, LogsGone):  # a node that serves no logs can still be followed by nonce
        if game.store_state(deployment.read(game, review.account, head).state) != review.before:
            for log in (log for _, logs in since for log in logs):
                if Log(log.address, log.topics, log.data) == predicted:
                    return log.transaction_hash
    return None
