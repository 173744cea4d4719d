"""Judging a manifest's entry: its code, its origin, and all that it says about its creation."""

from typing import NamedTuple

from shiftora.evidence.checks import PASSED, Check, Checks, failed, gravest, not_checked
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.facts import ContractOnChain, KnownContract, Origin, Receipt
from shiftora.evidence.judge.contracts import check_contract, proved_by_salt
from shiftora.evidence.judge.execution import safes_in
from shiftora.evidence.manifest import Deployed, Manifest


class EntryFacts(NamedTuple):
    contract: ContractOnChain
    head: int
    receipt: Receipt | None = None
    """Of the creating transaction, or else of the stated one."""
    hashes_in_block: list[str] | None = None
    """Of the stated block."""


def judge_entry(known: KnownContract, facts: EntryFacts) -> Checks:
    checks, entry = check_contract(known, facts.contract), known.entry
    assert entry is not None
    if checks["code"].status == "failed":
        return checks | {"canonical": not_checked("the code is not the build's")}
    salt = PASSED
    if entry.salt and known.builds and not proved_by_salt(known):
        salt = failed(f"{known.address} does not follow from the manifest's salt")
    stated = gravest([_as_stated(entry, facts), _deployer(known.name, entry, facts), salt])
    return checks | {"canonical": stated, "deployment": PASSED}


def check_release_logs(manifest: Manifest) -> Check:
    """A release lists the transaction of each of its contracts, which the chain then attests."""
    if any(len(log.transactions) > log.steps for log in manifest.releases):
        return failed("a release lists more transactions than it has steps")
    entries = {name: manifest.contract(name) for name in manifest.contracts}
    digests = [log.preview_digest for log in manifest.releases]
    salted = {entry.preview_digest for entry in entries.values()} - {*digests}
    for number, each in enumerate(manifest.releases, 1):
        if each.closed_by and each.closed_by not in {*digests[number:], *salted}:
            return failed("a release is closed by one that the manifest does not have after it")
    for name, entry in entries.items():
        log = manifest.log_of(entry.preview_digest) if entry.preview_digest else None
        if log and entry.transaction_hash not in (None, *log.transactions):
            return failed(f"the release of {name} does not list the transaction that created it")
    return PASSED


def _unseen(entry: Deployed) -> Check:
    return not_checked(
        f"the node does not serve the creation of {entry.address}; use one that keeps more history"
    )


def _as_stated(entry: Deployed, facts: EntryFacts) -> Check:
    """The entry's transaction and block. With no transaction, the block only starts a scan."""
    hash_, block, origin = entry.transaction_hash, entry.block, facts.contract.origin
    if hash_ is None:
        if block > (origin.block if origin else facts.head):
            return failed(f"{entry.address} is older than block {block}, so events would be lost")
        return PASSED if origin else _unseen(entry)
    wrong = failed(f"its transaction did not create {entry.address} in block {block}")
    if origin and origin.transaction:
        return PASSED if (origin.transaction.hash, origin.block) == (hash_, block) else wrong
    return _unseen(entry) if _may_be_true(entry, origin, facts) else wrong


def _may_be_true(entry: Deployed, origin: Origin | None, facts: EntryFacts) -> bool:
    receipt, hashes = facts.receipt, facts.hashes_in_block
    if entry.block > facts.head or (origin and origin.block != entry.block):
        return False
    if receipt and not (
        receipt.succeeded
        and receipt.block == entry.block
        and receipt.contract_address in (None, entry.address)
    ):
        return False
    return hashes is None or entry.transaction_hash in hashes


def _deployer(name: str, entry: Deployed, facts: EntryFacts) -> Check:
    origin = facts.contract.origin
    if entry.deployer is None:
        return PASSED
    if not (origin and (sent := origin.transaction)):
        return _unseen(entry)
    # A Safe deploys through whoever executes its transaction, who may use a relayer.
    safes = safes_in(facts.receipt.logs) if facts.receipt else []
    if entry.deployer in {sent.sender, sent.to, *safes} - {FACTORY}:
        return PASSED
    return failed(f"{entry.deployer} is not the deployer of {name}")
