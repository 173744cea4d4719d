"""Verifying a transaction that any client sent, by its hash: against reviews, or by the rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from eth_utils.address import to_checksum_address

from shiftora.builds.registry import by_runtime_hash
from shiftora.errors import BadInput, NotKnownYet, Refused
from shiftora.evidence.checks import PASSED, Checks, failed, gravest
from shiftora.evidence.document import hash_of
from shiftora.evidence.review import AnyReview, Claim, Prediction, Simulation
from shiftora.evidence.verdict import Finding, Pairing, pair_up, reverted
from shiftora.games.game import Game
from shiftora.rpc import calls, snapshot
from shiftora.rpc.flight import Flight, Mined, Wait, follow
from shiftora.rpc.node import Denied, Node, NodeError
from shiftora.workflows import simulations
from shiftora.workflows.verify import writes
from shiftora.workflows.verify.causes import explained
from shiftora.workflows.verify.contracts import Contracts
from shiftora.workflows.verify.manifests import DeploymentReport, check_entry
from shiftora.workflows.verify.origin import creations_in
from shiftora.workflows.verify.outcome import Outcome, judged, past_of
from shiftora.workflows.verify.past import Forgotten, Past
from shiftora.workflows.verify.verify import games_that_count, off_chain, on_chain
from shiftora.workflows.verify.writes import Games, JudgedWrite

_MOST_CREATIONS = 100
"""Bounds the look-ups for one transaction, whose data can suggest any number of addresses."""


def verify_against(
    node: Node, contracts: Contracts, hash_: str, reviews: Sequence[AnyReview], wait: Wait
) -> Outcome:
    """Whether a transaction did what was reviewed. A batch may have several reviews."""
    first = reviews[0]
    if len(reviews) > 1 and any(isinstance(review, Simulation) for review in reviews):
        raise BadInput("a simulated review is of a whole transaction, so it stands alone")
    for review in reviews:
        if isinstance(review, Simulation):
            simulations.require_sound(review)
        snapshot.pin(node, review.chain_id)
    mined = _mined(node, hash_, wait)
    if not isinstance(mined, Mined):
        return Outcome(mined, hash_, first)
    ruled = [review for review in reviews if isinstance(review, Prediction)]
    games = games_that_count(node, ruled, mined.receipt["logs"], contracts) if ruled else {}
    past = replace(past_of(node, mined), deployment=contracts.on(node))
    return _fully_checked(past, reviews, mined, hash_, contracts, games)


def verify_transaction(
    node: Node, contracts: Contracts, hash_: str, wait: Wait
) -> Outcome | DeploymentReport:
    """With no review to go by, predict each write from the state just before it."""
    chain_id = contracts.manifest.chain_id if contracts.manifest else node.ask(calls.chain_id())
    snapshot.pin(node, chain_id)
    mined = _mined(node, hash_, wait)
    if not isinstance(mined, Mined):
        return Outcome(mined, hash_, chain_id=chain_id)
    transaction, logs = mined.transaction, mined.receipt["logs"]
    head = snapshot.pin(node, chain_id, mined.number)
    games = contracts.games
    if not contracts.manifest:
        called = [transaction["to"]] if transaction["to"] else []
        games = writes.games_at(node, called + writes.lookalikes(logs, called), head)
    found = pair_up([], logs, games)
    called_game = games.get(transaction["to"])
    if not found and called_game and writes.asked_of(called_game, transaction["to"], transaction):
        found = [Pairing(transaction["to"], transaction["from"], None, None)]
    past = replace(past_of(node, mined), deployment=contracts.on(node))
    if transaction["hash"] != hash_ and not found:
        return Outcome(
            Finding("replaced", "another action took the nonce"), hash_, chain_id=chain_id
        )
    if not found:
        deployed = _as_deployment(node, contracts, mined, chain_id, head)
        return deployed or _no_write(past, contracts, mined, chain_id, games)
    try:
        claims = writes.predict_rest(past, chain_id, games, transaction, found)
    except (Refused, BadInput) as error:
        checks = _contract_checks(node, contracts, games, found, head)
        if checks["code"] == PASSED and (past.rebuilt or isinstance(error, Forgotten)):
            raise error if isinstance(error, Forgotten) else past.forgotten() from None
        return _unpredicted(mined, chain_id, games, found, checks, error)
    outcome = _fully_checked(past, claims, mined, hash_, contracts, games)
    if past.rebuilt and outcome.finding.verdict == "diverged" and not outcome.failure:
        raise past.forgotten()  # the node may have left out logs, so this proves nothing
    return outcome


def _mined(node: Node, hash_: str, wait: Wait) -> Mined | Finding:
    """A node that turns the question down will not answer it later either."""
    found = follow(node, Flight(hash=hash_), wait)
    if not isinstance(found, Mined) and found.verdict == "pending":
        try:
            if receipt := node.ask(calls.receipt(hash_)):
                node.ask(calls.block(calls.quantity(receipt["blockNumber"])))
        except NotKnownYet:
            pass
        except Denied:
            raise
        except NodeError as error:
            raise Forgotten(f"this transaction ({error.said})") from None
    return found


def _fully_checked(
    past: Past,
    claims: Sequence[Claim],
    mined: Mined,
    hash_: str,
    contracts: Contracts,
    games: Games,
) -> Outcome:
    outcome = judged(past, claims, mined, hash_, games)
    if (record := outcome.record) is None:
        return outcome
    head = snapshot.pin(past.node, claims[0].chain_id, mined.number)
    claims = record.predictions or claims
    checks = off_chain(claims, record, contracts, games, sure=True)
    return outcome.checked(checks | on_chain(past, claims, record, contracts, head))


def _contract_checks(
    node: Node, contracts: Contracts, games: Games, found: Sequence[Pairing], head: int
) -> Checks:
    def check(address: str, game: Game[Any]) -> Checks:
        subject = contracts.at(to_checksum_address(address), game.build.runtime_hash, game.name)
        return contracts.check(node, subject, head)

    each = [check(address, games[address]) for address in {write.contract for write in found}]
    return {name: gravest(checks[name] for checks in each) for name in ("code", "origin")}


def _unpredicted(
    mined: Mined,
    chain_id: int,
    games: Games,
    found: Sequence[Pairing],
    checks: Checks,
    refusal: Exception,
) -> Outcome:
    """The rules refuse a write, so the contract should have too."""
    transaction, receipt = mined.transaction, mined.receipt
    finding = Finding("diverged", f"the rules refuse it: {refusal}")
    listed = writes.listed([], receipt["logs"], games, "diverged")
    if receipt["status"] == "0x1":
        checks = checks | {"rules": failed(finding.reason)}
        finding = Finding("diverged", gravest(checks.values()).reason)
    else:
        ether = reverted(transaction, receipt, direct=True)
        paid = transaction.get("value", "0x0") != "0x0"
        finding = ether if paid else finding._replace(verdict="reverted")
    if not listed:
        contract, account, *_ = found[0]
        action = writes.asked_of(games[contract], contract, transaction)
        assert action is not None
        where = to_checksum_address(contract), to_checksum_address(account)
        listed = [JudgedWrite(*where, games[contract].describe(action), "")]
    return Outcome(
        finding,
        transaction["hash"],
        confirmations=mined.confirmations,
        writes=[write._replace(verdict=finding.verdict) for write in listed],
        chain_id=chain_id,
        checks={"canonical": PASSED} | checks,
    )


def _no_write(
    past: Past, contracts: Contracts, mined: Mined, chain_id: int, games: Games
) -> Outcome:
    transaction, receipt = mined.transaction, mined.receipt
    touched = [transaction["to"], *(log["address"] for log in receipt["logs"])]
    own = [contracts.names[at] for at in touched if at in contracts.names and at not in games]
    if receipt["status"] != "0x1":
        finding = reverted(transaction, receipt, direct=transaction["to"] in games)
        finding = explained(finding, past, None, transaction, receipt)
    elif own:
        raise Refused(
            f"no rules in this Shiftora describe {own[0]}, so there is nothing to predict this "
            "transaction by; pass --against with its review"
        )
    else:
        whose = "this deployment's contracts" if contracts.manifest else "a game"
        finding = Finding("diverged", f"it made no write to {whose}")
    return Outcome(
        finding,
        transaction["hash"],
        confirmations=mined.confirmations,
        chain_id=chain_id,
        checks={"canonical": PASSED},
    )


def _as_deployment(
    node: Node, contracts: Contracts, mined: Mined, chain_id: int, head: int
) -> DeploymentReport | None:
    """The report on the contracts that a transaction created, if it created any that we know."""
    transaction, found = mined.transaction, {}
    if mined.receipt["status"] != "0x1":
        return None
    addresses = [address for address, _ in creations_in(transaction)][:_MOST_CREATIONS]
    for address, name in contracts.names.items():
        subject = contracts.named(name)
        stated = subject.entry and subject.entry.transaction_hash == transaction["hash"]
        if stated or address in addresses:
            found[name] = subject, check_entry(node, contracts, subject, head)
    unlisted = [address for address in addresses if address not in contracts.names]
    codes = node.batch(*(calls.code(address, head) for address in unlisted))
    for address, code in zip(unlisted, codes, strict=True):
        if build := by_runtime_hash(hash_of(code)):
            subject = contracts.at(to_checksum_address(address), build.runtime_hash, build.name)
            checks = contracts.check(node, subject, head) | {"canonical": PASSED}
            if contracts.manifest:
                reason = f"wrong contract: {subject.address} is not in the manifest"
                checks["deployment"] = failed(reason)
            found[address if build.name in found else build.name] = subject, checks
    made = {}
    for name, (subject, checks) in found.items():
        created = contracts.creation(node, subject, head)
        other = (
            created and created.transaction and created.transaction["hash"] != transaction["hash"]
        )
        if not other:  # a wrapper may carry a creation that has no effect
            made[name] = subject.address, checks
    if not made:
        return None
    account, success = to_checksum_address(transaction["from"]), f"it deployed {', '.join(made)}"
    return DeploymentReport.of(chain_id, account, made, success, transaction["hash"])
