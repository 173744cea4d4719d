"""A manifest's entries for the contracts that a release has created."""

from collections.abc import Iterator

from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import Effects
from shiftora.evidence.facts import ContractOnChain, Mined
from shiftora.evidence.judge.contracts import check_new_code
from shiftora.evidence.judge.execution import safes_in
from shiftora.evidence.manifest import Deployed
from shiftora.rpc import calls, snapshot
from shiftora.rpc.node import Node
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.predict.proposal import Proposal


def new_entry(release: Proposal, name: str, **as_mined: str | int | None) -> Deployed:
    previewed = release.contracts.named(name).entry
    assert previewed is not None
    return previewed.model_copy(update=as_mined)


def entries_from(node: Node, release: Proposal, outcome: Outcome) -> Iterator[tuple[str, Deployed]]:
    """Of a step that diverged, only the contracts that it did create as previewed."""
    assert outcome.mined is not None
    mined, diverged = outcome.mined, outcome.finding.verdict == "diverged"
    as_seen = {it.address: it for it in (outcome.observed or Effects()).creates}
    sent = {step.contract for step in outcome.plan.steps if step.is_creation}
    named = release.contracts.names
    for new in (each for each in outcome.plan.effects.creates if each.address in named):
        name, runtime_hash = release.directory.name(new.address), new.code_hash
        seen = as_seen.get(new.address)
        created = new.address in sent or (seen and seen.init_code_hash == new.init_code_hash)
        if new.unknown_bytes or diverged:
            head = snapshot.pin(node, release.plan.chain_id, mined.header.number)
            code = node.ask(calls.code(new.address, head))
            runtime_hash, check = hash_of(code), check_new_code(new, name, ContractOnChain(code))
            if diverged and (check.status == "failed" or not created):
                continue
        arguments = release.plan.contracts[name].encoded_arguments
        if seen and (moving := seen.last_arguments) and arguments != "0x":
            arguments = arguments[: -2 * len(moving)] + moving.hex()
        entry = new_entry(
            release,
            name,
            encoded_arguments=arguments,
            runtime_hash=runtime_hash,
            block=mined.header.number,
            transaction_hash=mined.transaction.hash,
            deployer=_deployer(release.plan.sender, mined),
        )
        yield name, entry


def _deployer(sender: str, mined: Mined) -> str | None:
    """A Safe deploys through whoever executes its transaction, who may use a relayer."""
    through = {mined.transaction.to, *safes_in(mined.receipt.logs)}
    return sender if sender in through else mined.transaction.sender
