"""Verifying a record. Every check is of what the file says, never of a rebuilt record."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from shiftora.errors import BadInput, Refused, ShiftoraError
from shiftora.evidence.checks import PASSED, Check, Checks, failed, gravest, not_checked
from shiftora.evidence.record import Record
from shiftora.evidence.review import Claim, Prediction, Review, Simulation
from shiftora.evidence.verdict import Finding, Pairing, judge, pair_up
from shiftora.games.registry import game_by_hash
from shiftora.rpc import snapshot
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows import predictions, simulations
from shiftora.workflows.verify import writes
from shiftora.workflows.verify.canonical import place
from shiftora.workflows.verify.causes import explained
from shiftora.workflows.verify.contracts import Contracts, Subject, unknown
from shiftora.workflows.verify.outcome import Outcome, board_changed, games_in
from shiftora.workflows.verify.past import Past
from shiftora.workflows.verify.writes import Games

OFFLINE = not_checked(
    "an offline check cannot show that the block is canonical, or what the chain held; --rpc can"
)
_GAVE_UP = not_checked("another check had already failed")


def verify_record(
    record: Record, node: Node | None, wait: Wait, contracts: Contracts | None = None
) -> Outcome:
    """A failed check is in the outcome. A record that is malformed or belies itself is refused."""
    contracts = contracts or Contracts()
    claim, included = record.claim, record.check()
    if isinstance(claim, Simulation):
        simulations.require_sound(claim)
    games = {**contracts.games, **writes.games_of(record.predictions)}
    outcome = _judged(record, record.predictions, games, contracts, included, sure=False)
    if node is None or outcome.failure:
        return _without_chain(outcome, OFFLINE if node is None else _GAVE_UP)

    head = snapshot.pin(node, claim.chain_id)
    placed = place(node, record, wait)
    if placed.check.status == "failed" or (placed.finding and placed.confirmations is None):
        # Whatever the record says of itself, it is then not the chain's verdict.
        finding = placed.finding or Finding("diverged", placed.check.reason)
        outcome = replace(outcome, finding=finding).checked({"canonical": placed.check})
        return _without_chain(outcome, not_checked("the node does not hold the record's block"))

    head = max(head, record.position[0])
    past, claims = Past(node, *record.position, contracts.on(node)), record.predictions
    if claims and record.verdict == "matched":  # version 1 kept one write of a batch
        logs = record.receipt["logs"]
        games = {**games, **games_that_count(node, claims, logs, contracts)}
        with suppress(ShiftoraError):
            found = pair_up(claims, logs, games)
            claims += writes.predict_rest(past, claim.chain_id, games, record.transaction, found)
    outcome = _judged(record, claims, games, contracts, included, sure=True)
    finding = explained(outcome.finding, past, claim, record.transaction, record.receipt)
    outcome = replace(
        outcome,
        finding=placed.finding or finding,
        confirmations=placed.confirmations,
        board_changed=board_changed(node, record),
    )
    checks = on_chain(past, claims or [claim], record, contracts, head)
    return outcome.checked({"canonical": placed.check} | checks)


def games_that_count(
    node: Node, claims: Sequence[Prediction], logs: list[dict[str, object]], contracts: Contracts
) -> Games:
    """The manifest's. But a review approves no write to any other game, wherever that stands."""
    if contracts.manifest and not isinstance(claims[0], Review):
        return {**contracts.games, **writes.games_of(claims)}
    return {**contracts.games, **games_in(node, claims, logs)}


def off_chain(
    claims: Sequence[Claim], record: Record, contracts: Contracts, games: Games, sure: bool
) -> Checks:
    """`rules` and `deployment`. `sure` says that no game outside `games` matters."""
    checks: Checks = {}
    if ruled := [claim for claim in claims if isinstance(claim, Prediction)]:
        found = pair_up(ruled, record.receipt["logs"], games)
        checks["rules"] = gravest(
            [
                *(_follows(claim, record) for claim in ruled),
                _in_sequence(found) if record.verdict == "matched" else PASSED,
                _complete(found, record, contracts, games, sure),
            ]
        )
    if contracts.manifest:
        # A bundle may also hold strangers' writes to other deployments.
        ours = (c for c in claims if c.account == claims[0].account or isinstance(c, Review))
        checks["deployment"] = gravest(map(contracts.lists, ours))
    return checks


def on_chain(
    past: Past, claims: Sequence[Claim], record: Record, contracts: Contracts, head: int
) -> Checks:
    """`code`, `origin` and `before`."""
    subjects = {(claim.contract, claim.runtime_hash): contracts.of(claim) for claim in claims}
    each = [_contract(past, subject, contracts, head) for subject in subjects.values()]
    checks = {name: gravest(found[name] for found in each) for name in ("code", "origin")}
    ruled = [claim for claim in claims if isinstance(claim, Prediction)]
    if ruled and record.verdict != "replaced":
        # `rules` ties each later write of a wallet to the one before it.
        first = {write[:2]: write for write in reversed(pair_up(ruled, record.receipt["logs"]))}
        checks["before"] = gravest(_held(past, w.claim) for w in first.values() if w.claim)
    return checks


def _judged(
    record: Record,
    claims: list[Prediction],
    games: Games,
    contracts: Contracts,
    included: Check,
    sure: bool,
) -> Outcome:
    claim, transaction, receipt = record.claim, record.transaction, record.receipt
    finding = judge(claim, transaction, receipt, record.replaces is not None, claims[1:], games)
    if finding.verdict == "matched" and claims and not game_by_hash(claim.runtime_hash):
        finding = Finding("matched", f"{finding.reason}, but no known rules stand behind that")
    listed = writes.listed(claims or [claim], receipt["logs"], games, finding.verdict)
    outcome = Outcome(finding, transaction["hash"], claim, record, writes=listed)
    checks = off_chain(claims or [claim], record, contracts, games, sure)
    return outcome.checked({"inclusion": included} | checks)


def _without_chain(outcome: Outcome, why: Check) -> Outcome:
    ruled = isinstance(outcome.claim, Prediction) and outcome.finding.verdict != "replaced"
    names = "canonical", "code", "origin", *["before"] * ruled
    return outcome.checked({name: why for name in names if name not in outcome.checks})


def _follows(claim: Prediction, record: Record) -> Check:
    if game_by_hash(claim.runtime_hash) is None:
        return not_checked(unknown(claim.game, claim.runtime_hash))
    try:
        predictions.require_sound(claim)
    except (Refused, BadInput) as error:
        return failed(error)
    game = predictions.game_of(claim)
    asked = writes.asked_of(game, claim.contract, record.transaction)
    ours = game.calldata(predictions.action_of(claim))
    if asked and not isinstance(claim, Review) and record.review is None:
        return (
            PASSED if game.calldata(asked) == ours else failed("the transaction made another call")
        )
    return PASSED


def _in_sequence(found: Sequence[Pairing]) -> Check:
    last: dict[tuple[str, str], Prediction] = {}
    for write in found:
        if write.claim:
            if write[:2] in last and last[write[:2]].after != write.claim.before:
                return failed("a write of the batch does not start from the board before it")
            last[write[:2]] = write.claim
    return PASSED


def _complete(
    found: Sequence[Pairing], record: Record, contracts: Contracts, games: Games, sure: bool
) -> Check:
    """A write that nothing predicted is never passed over in silence."""
    logs, judged = record.receipt["logs"], [*games, *(write.contract for write in found)]
    emitters = [write.contract for write in found if write.claim is None]
    emitters += [
        log["address"] for log in logs if log["address"] in contracts.names.keys() - judged
    ]
    if not (sure or contracts.manifest):
        emitters += writes.lookalikes(logs, judged)
    if not emitters:
        return PASSED
    name = contracts.names.get(emitters[0], emitters[0])
    return not_checked(f"{name} logged a write in this transaction that no rules predicted")


def _contract(past: Past, subject: Subject, contracts: Contracts, head: int) -> Checks:
    checks = contracts.check(past.node, subject, head)
    created = checks["origin"] == PASSED and contracts.creation(past.node, subject, head)
    if created and created.position > (past.block, past.index):
        # A factory that destroys itself can use an address twice, with other code each time.
        checks["origin"] = failed(f"{subject.address} was created after this transaction")
    return checks


def _held(past: Past, claim: Prediction) -> Check:
    game = game_by_hash(claim.runtime_hash)
    if game is None:
        return not_checked(unknown(claim.game, claim.runtime_hash))
    try:
        held = game.store_state(past.state(game, claim.contract, claim.account))
    except ShiftoraError as error:
        return not_checked(error)
    if held == claim.before:
        return PASSED
    if past.rebuilt and (held.round, held.moves) < (claim.before.round, claim.before.moves):
        return not_checked(past.forgotten())
    source = "review" if isinstance(claim, Review) else "record"
    return failed(
        f"the chain held another board before this write (round {held.round}, move {held.moves}) "
        f"than the {source} shows (round {claim.before.round}, move {claim.before.moves})"
    )
