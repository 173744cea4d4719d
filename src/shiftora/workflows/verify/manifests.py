"""Verifying a deployment: its manifest, or the transaction that made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from shiftora.builds.registry import current_builds
from shiftora.errors import Refused
from shiftora.evidence.checks import PASSED, Check, Checks, failed, gravest, not_checked
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.verdict import Finding
from shiftora.rpc import calls, snapshot
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows.deployment import UnknownBuild
from shiftora.workflows.verify.canonical import patiently
from shiftora.workflows.verify.contracts import Contracts, Subject
from shiftora.workflows.verify.origin import Created, salted
from shiftora.workflows.verify.past import Forgotten, header
from shiftora.workflows.verify.report import Report


@dataclass(frozen=True)
class DeploymentReport(Report):
    chain_id: int
    account: str | None
    contracts: Mapping[str, tuple[str, Checks]]
    """Each one's address and checks, by name."""
    transaction_hash: str | None = None
    cautions: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        chain_id: int,
        account: str | None,
        contracts: Mapping[str, tuple[str, Checks]],
        success: str = "each contract's code is its build's, byte for byte",
        transaction_hash: str | None = None,
    ) -> Self:
        found = [checks for _, checks in contracts.values()]
        names = dict.fromkeys(name for checks in found for name in checks)
        merged = {name: gravest(each[name] for each in found if name in each) for name in names}
        if strangers := [name for name, (_, each) in contracts.items() if each["code"] != PASSED]:
            success = f"nothing disagrees, but the build of {', '.join(strangers)} is not known"
        report = cls(Finding("matched", success), chain_id, account, contracts, transaction_hash)
        return report.checked(merged)

    def as_json(self) -> dict[str, Any]:
        reports = {name: Report(self.finding, checks=c) for name, (_, c) in self.contracts.items()}
        addresses = {name: address for name, (address, _) in self.contracts.items()}
        return super().as_json() | {
            "chain_id": self.chain_id,
            "contract": next(iter(addresses.values())) if len(addresses) == 1 else None,
            "account": self.account,
            "transaction_hash": self.transaction_hash,
            "contracts": {
                name: {"address": addresses[name], "checks": report.as_json()["checks"]}
                for name, report in reports.items()
            },
            "faults": {name: report.failure for name, report in reports.items()},
            "cautions": list(self.cautions),
            "writes": [],
        }


def verify_manifest(node: Node, contracts: Contracts, wait: Wait) -> DeploymentReport:
    manifest = contracts.manifest
    assert manifest is not None
    if len(contracts.names) < max(len(manifest.contracts), 1):
        raise Refused("a manifest names at least one contract, and each at its own address")
    head = snapshot.pin(node, manifest.chain_id)
    subjects = [contracts.named(name) for name in manifest.contracts]
    found = {s.name: (s.address, check_entry(node, contracts, s, head)) for s in subjects}
    report = DeploymentReport.of(manifest.chain_id, manifest.deployer, found)
    if report.failure:
        return report
    if own := [s.name for s in subjects if s.builds and not s.builds[0].number]:
        caution = f"{', '.join(own)}: held to the build that is kept beside the manifest"
        report = replace(report, cautions=[f"{caution}, which is not one of Shiftora's"])
    if manifest.deployer not in (None, *(s.entry.deployer for s in subjects if s.entry)):
        report = report.checked({"canonical": failed(f"{manifest.deployer} is not the deployer")})
    creations = [contracts.creation(node, subject, head) for subject in subjects]
    builds = [build for subject in subjects for build in subject.builds]
    if builds and manifest.compiler not in (None, *(build.compiler for build in builds)):
        report = report.checked({"code": failed(f"no build was made by {manifest.compiler}")})
    stated = (deployed.block for deployed in manifest.contracts.values())
    newest = max(*stated, *(created.block for created in creations if created), 0)

    def unconfirmed() -> Finding | None:
        count = node.ask(calls.head()).number - newest + 1
        reason = f"it has {count} of {wait.confirmations} confirmations"
        return Finding("pending", reason) if count < wait.confirmations else None

    pending = None if report.failure else patiently(unconfirmed, bool, wait)
    return replace(report, finding=pending) if pending else report


def check_entry(node: Node, contracts: Contracts, subject: Subject, head: int) -> Checks:
    checks = contracts.check(node, subject, head)
    own = subject.entry and subject.entry.build_hash
    if not (subject.builds or own) and subject.name in current_builds():
        # Other code under a packaged name is what a false manifest would look like.
        unknown = UnknownBuild.named_by("the manifest", subject.runtime_hash, subject.name)
        checks["code"] = failed(unknown)
    if checks["code"].status == "failed":
        return checks | {"canonical": not_checked("the code is not the build's")}
    created = contracts.creation(node, subject, head)
    stated = [_as_stated(node, subject, created, head), _deployer(subject, created), _salt(subject)]
    return checks | {"canonical": gravest(stated), "deployment": PASSED}


def _as_stated(node: Node, subject: Subject, created: Created | None, head: int) -> Check:
    """The entry's transaction and block. With no transaction, the block only starts a scan."""
    assert subject.entry is not None
    hash_, block = subject.entry.transaction_hash, subject.entry.block
    unseen = not_checked(Forgotten(f"the creation of {subject.address}"))
    if hash_ is None:
        if block > (created.block if created else head):
            return failed(f"{subject.address} is older than block {block}, so events would be lost")
        return PASSED if created else unseen
    wrong = failed(f"its transaction did not create {subject.address} in block {block}")
    if created and created.transaction:
        return PASSED if (created.transaction["hash"], created.block) == (hash_, block) else wrong
    if block > head or (created and created.block != block):
        return wrong
    if receipt := node.ask(calls.receipt(hash_).optional()):
        made = (receipt.get("contractAddress") or subject.address).lower()
        told = made, receipt["status"], receipt["blockNumber"]
        if told != (subject.address.lower(), "0x1", hex(block)):
            return wrong
    held = node.ask(header(block).optional())
    if held and hash_ not in held["transactions"]:
        return wrong
    return unseen


def _deployer(subject: Subject, created: Created | None) -> Check:
    deployer = subject.entry.deployer if subject.entry else None
    if deployer is None:
        return PASSED
    if not (created and (sent := created.transaction)):
        return not_checked(Forgotten(f"the creation of {subject.address}"))
    # A Safe deploys through whoever executes its transaction.
    if deployer.lower() in {sent["from"], sent["to"]} - {FACTORY.lower()}:
        return PASSED
    return failed(f"{deployer} is not the deployer of {subject.name}")


def _salt(subject: Subject) -> Check:
    _, address, _, builds, entry = subject
    if entry and entry.salt and builds and not any(salted(b, address, entry) for b in builds):
        return failed(f"{address} does not follow from the manifest's salt")
    return PASSED
