"""What a node can say about a Safe's batch before anyone signs it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shiftora.errors import Refused
from shiftora.evidence import cost, safe
from shiftora.evidence.plan import Step
from shiftora.evidence.safe import SafeTransaction
from shiftora.rpc import calls
from shiftora.rpc.safes import multi_sends, safe_account
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.gas import gas_ceiling
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recheck import difference_in, require_same_changes
from shiftora.workflows.predict.reverts import StepFails
from shiftora.workflows.predict.simulation import observe


class SafeChoices(NamedTuple):
    nonce: int | None = None
    """The Safe's next, unless other transactions are queued before this one."""
    multi_send: str | None = None


class SafeHashes(NamedTuple):
    """What the owners see. A Ledger shows the domain's and the message's."""

    nonce: int
    multi_send: str | None
    domain: bytes
    message: bytes

    @property
    def signed(self) -> bytes:
        return safe.signed_hash(self.domain, self.message)


def require_as_approved(snapshot: Snapshot, proposals: Sequence[Proposal]) -> None:
    """Refuse unless the steps, made now in one transaction, would do what their files say."""
    planned = [(step, each) for each in proposals for step in each.plan.steps]
    steps = [step.step for step, _ in planned]
    cost.require_funds(snapshot.account, snapshot.balance, sum(step.value for step in steps))

    def which(index: int) -> str:
        step, proposal = planned[index]
        return f"call {index + 1} ({proposal.directory.title(step)})"

    # Later steps may change what an earlier preview shows, so only the last file's views count.
    last = proposals[-1]
    views = [view.step for view in last.views] if last.plan.changes is not None else []
    try:
        observed = observe(snapshot, steps, gas_ceiling(snapshot), lambda _: views)
    except StepFails as fails:
        builds = [build for each in proposals for build in each.contracts.known_builds]
        told = fails.explained(snapshot, steps, builds)
        raise Refused(f"{which(fails.index)}: {told}", **told.facts) from None
    for index, ((step, proposal), each) in enumerate(zip(planned, observed, strict=True)):
        if not (difference := difference_in(each.run, step, proposal.directory)):
            continue
        if index < len(proposals[0].plan.steps):
            raise proposal.stale(f"{which(index)} would diverge, as {difference.text}")
        raise Refused(
            f"{which(index)} would diverge after the calls before it, as {difference.text}; export "
            "it on its own, or export with no node and give the batch to `preview --transactions`"
        )
    if views:
        require_same_changes(last, snapshot, observed[-1].later[0].answers)


def hashes_of(
    snapshot: Snapshot, steps: Sequence[Step], choices: SafeChoices
) -> Iterator[SafeHashes]:
    """One for each MultiSendCallOnly that Safe's app may use. The Safe itself confirms each."""
    node, account, block = snapshot.node, snapshot.account, snapshot.head.number
    if not (own := safe_account(snapshot)):
        raise Refused(f"{account} is not a Safe on this chain")
    nonce = own.nonce if choices.nonce is None else choices.nonce
    if nonce < own.nonce:
        raise Refused(f"the Safe has used nonce {nonce}; its next is {own.nonce}")
    targets = multi_sends(snapshot, own, choices.multi_send)
    if steps[1:] and not targets:
        raise Refused(
            f"there is no MultiSend at {choices.multi_send or 'any known address'} for a Safe of "
            f"version {own.version[:20]}; --multi-send names the one that the Safe's app uses"
        )
    domain = safe.domain_hash(snapshot.chain_id, account)
    for target in targets if steps[1:] else [None]:
        transaction = SafeTransaction.of(steps, str(target))
        hashes = SafeHashes(nonce, target, domain, next(transaction.message_hashes([nonce])))
        told = node.ask(calls.read(account, transaction.hash_query(nonce), block).optional())
        if told != hashes.signed:
            raise Refused(
                "the Safe works out another hash; versions before 1.3.0 are not supported"
            )
        yield hashes
