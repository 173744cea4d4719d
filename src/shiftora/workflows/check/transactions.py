"""Verifying a transaction that any client sent, by its hash."""

from dataclasses import replace

from shiftora.builds.registry import by_runtime_hash
from shiftora.errors import NotKnownYet
from shiftora.evidence.checks import PASSED, Finding, failed
from shiftora.evidence.document import hash_of
from shiftora.evidence.facts import NOBODY, ContractOnChain, Mined
from shiftora.evidence.judge.contracts import check_contract
from shiftora.evidence.judge.execution import calls_inside
from shiftora.evidence.plan import Plan
from shiftora.rpc import calls, snapshot
from shiftora.rpc.flight import Flight, Landed, Wait, follow
from shiftora.rpc.node import Denied, Node, NodeError
from shiftora.workflows.check.blocks import PrunedHistory
from shiftora.workflows.check.landed import outcome_of
from shiftora.workflows.check.manifests import DeploymentReport, entry_checks
from shiftora.workflows.check.origin import creations_in, origin_of
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.rulebook import directory_of
from shiftora.workflows.store.contracts import Contracts

_MOST_CREATIONS = 100
"""Bounds the look-ups for one transaction, whose data can suggest any number of addresses."""


def verify_against(node: Node, contracts: Contracts, hash_: str, plan: Plan, wait: Wait) -> Outcome:
    """Whether a transaction did what was reviewed."""
    snapshot.pin(node, plan.chain_id)
    found = find_transaction(node, hash_, wait)
    if not isinstance(found, Landed):
        return Outcome(found, hash_, plan, directory_of(plan, contracts))
    return outcome_of(node, plan, found, contracts, hash_)


def verify_transaction(
    node: Node, contracts: Contracts, hash_: str, wait: Wait
) -> Outcome | DeploymentReport:
    """With no review to go by, each move is predicted from the state just before it."""
    chain_id = contracts.manifest.chain_id if contracts.manifest else node.ask(calls.chain_id())
    snapshot.pin(node, chain_id)
    found = find_transaction(node, hash_, wait)
    if not isinstance(found, Landed):
        return Outcome(found, hash_, Plan(chain_id=chain_id, sender=NOBODY), contracts.directory)
    _, transaction, receipt = found.mined
    nothing = Plan(chain_id=chain_id, sender=transaction.sender or NOBODY)
    outcome = outcome_of(node, nothing, found, contracts, hash_)
    if outcome.plan.steps or outcome.finding.verdict != "not checked":
        return outcome
    if deployed := _as_deployment(node, contracts, chain_id, found.mined):
        return deployed
    touched = {transaction.to, *(log.address for log in receipt.logs)}
    touched |= {call.to for call in calls_inside(transaction)}
    if (
        contracts.manifest
        and not touched & contracts.names.keys() - outcome.directory.narrators.keys()
    ):
        reason = "it made no write to this deployment's contracts"
        return replace(outcome, finding=Finding("diverged", reason), record=None)
    return outcome


def find_transaction(node: Node, hash_: str, wait: Wait) -> Landed | Finding:
    """A node that turns the question down will not answer it later either."""
    found = follow(node, Flight(hash=hash_), wait)
    if not isinstance(found, Landed) and found.verdict == "pending":
        try:
            if receipt := node.ask(calls.receipt(hash_)):
                node.ask(calls.block(receipt.block))
        except NotKnownYet:
            pass
        except Denied:
            raise
        except NodeError as error:
            raise PrunedHistory(f"this transaction ({error.said})") from None
    return found


def _as_deployment(
    node: Node, contracts: Contracts, chain_id: int, mined: Mined
) -> DeploymentReport | None:
    """The report on the contracts that a transaction created, if it created any that we know."""
    transaction, head = mined.transaction, snapshot.pin(node, chain_id, mined.header.number)
    addresses, found = [at for at, _ in creations_in(transaction)][:_MOST_CREATIONS], {}
    for name, deployed in contracts.manifest.contracts.items() if contracts.manifest else ():
        if deployed.transaction_hash == transaction.hash or deployed.address in addresses:
            known = contracts.named(name)
            found[name] = known, entry_checks(node, contracts, known, head)
    unlisted = [address for address in addresses if address not in contracts.names]
    codes = node.batch(*(calls.code(address, head) for address in unlisted))
    for address, code in zip(unlisted, codes, strict=True):
        if build := by_runtime_hash(hash_of(code)):
            known = contracts.at(address, build.runtime_hash, build.name)
            on_chain = ContractOnChain(code, origin_of(node, contracts, known, head))
            checks = check_contract(known, on_chain) | {"canonical": PASSED}
            if contracts.manifest:
                checks["deployment"] = failed(f"wrong contract: {address} is not in the manifest")
            found[address if build.name in found else build.name] = known, checks
    made = {}
    for name, (known, checks) in found.items():
        origin = origin_of(node, contracts, known, head)
        # A smart account can succeed even though the creation inside it failed.
        if not (origin and origin.transaction and origin.transaction.hash != transaction.hash):
            made[name] = known.address, checks
    if not made:
        return None
    success = f"it deployed {', '.join(made)}"
    return DeploymentReport.of(chain_id, transaction.sender, made, success, transaction.hash)
