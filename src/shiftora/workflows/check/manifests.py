"""Verifying a deployment: its manifest, or the transaction that made it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from shiftora import retries
from shiftora.errors import Refused
from shiftora.evidence.checks import PASSED, Checks, Finding, Report, failed, merged
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.directory import Directory
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import Effects
from shiftora.evidence.facts import ContractOnChain, KnownContract
from shiftora.evidence.judge.entries import EntryFacts, check_release_logs, judge_entry
from shiftora.evidence.judge.moves import JudgedWrite
from shiftora.evidence.summary import summary_json
from shiftora.rpc import calls, snapshot
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows.check.origin import origin_of
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.store.contracts import Contracts


@dataclass(frozen=True)
class DeploymentReport(Report):
    chain_id: int
    account: str | None
    contracts: Mapping[str, tuple[str, Checks]]
    """Each one's address and checks, by name."""
    transaction_hash: str | None = None
    cautions: Sequence[str] = ()
    summary: Mapping[str, Any] = field(default_factory=lambda: {"storage": [], "balances": []})
    """Of a plan's steps."""
    writes: Sequence[JudgedWrite] = ()
    """What each transaction did that was held to a preview."""

    @classmethod
    def of(
        cls,
        chain_id: int,
        account: str | None,
        contracts: Mapping[str, tuple[str, Checks]],
        success: str = "each contract's code is its build's, byte for byte",
        transaction_hash: str | None = None,
    ) -> Self:
        if strangers := [name for name, (_, each) in contracts.items() if each["code"] != PASSED]:
            unknown = f"the build of {', '.join(strangers)} is not known"
            success = f"each contract's code has the hash that is stated, but {unknown}"
        report = cls(Finding("matched", success), chain_id, account, contracts, transaction_hash)
        return report.checked(merged(checks for _, checks in contracts.values()))

    def made_by(self, outcomes: Sequence[Outcome], directory: Directory) -> Self:
        """With what these transactions of a release were seen to do."""
        made = [each for each in outcomes if each.finding.verdict == "matched"]
        if not made or self.finding.verdict != "matched":
            return self
        checks = merged(each.checks for each in made)
        what = "the transaction" if len(made) == 1 else f"each of {len(made):,} transactions"
        if len(made) == 1 and made[0].plan.steps[1:]:
            what = f"the batch of {len(made[0].plan.steps):,} steps"
        said = [f"{what} did as previewed", *([self.finding.reason] if self.contracts else [])]
        return replace(
            self,
            finding=Finding("matched", "; ".join(said)),
            checks={name: it for name, it in checks.items() if it == PASSED} | self.checks,
            account=made[0].plan.sender,
            transaction_hash=made[0].transaction_hash if len(made) == 1 else None,
            summary=summary_json(Effects.together([each.effects for each in made]), directory),
            writes=[each.subject for each in made if each.subject],
        )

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
            "writes": [write._asdict() for write in self.writes],
            **self.summary,
        }


def verify_manifest(node: Node, contracts: Contracts, wait: Wait) -> DeploymentReport:
    manifest = contracts.manifest
    assert manifest is not None
    if len(contracts.names) < len(manifest.contracts) or not (
        manifest.contracts or manifest.releases
    ):
        raise Refused("a manifest names at least one contract, and each at its own address")
    head = snapshot.pin(node, manifest.chain_id)
    listed = [contracts.named(name) for name in manifest.contracts]
    found = {
        each.name: (each.address, entry_checks(node, contracts, each, head)) for each in listed
    }
    report = DeploymentReport.of(manifest.chain_id, manifest.deployer, found)
    if report.failure:
        return report
    if (logs := check_release_logs(manifest)) != PASSED:
        report = report.checked({"canonical": logs})
    if manifest.deployer not in (None, *(each.entry.deployer for each in listed if each.entry)):
        report = report.checked({"canonical": failed(f"{manifest.deployer} is not the deployer")})
    builds = [build for each in listed for build in each.builds]
    if builds and manifest.compiler not in (None, *(build.compiler for build in builds)):
        report = report.checked({"code": failed(f"no build was made by {manifest.compiler}")})
    origins = filter(None, (origin_of(node, contracts, each, head) for each in listed))
    newest = max(
        [0] + [at.block for at in manifest.contracts.values()] + [at.block for at in origins]
    )

    def unconfirmed() -> Finding | None:
        return wait.pending_at(node.ask(calls.head()).number - newest + 1)

    pending = None if report.failure else retries.poll(unconfirmed, bool, wait.timeout)
    return replace(report, finding=pending) if pending else report


def entry_checks(node: Node, contracts: Contracts, known: KnownContract, head: int) -> Checks:
    """Gather the facts about one of a manifest's contracts, and have them judged."""
    entry, code = known.entry, node.ask(calls.code(known.address, head))
    assert entry is not None
    origin = (
        origin_of(node, contracts, known, head) if hash_of(code) == known.runtime_hash else None
    )
    facts, sent = EntryFacts(ContractOnChain(code, origin), head), origin and origin.transaction
    if sent and sent.to not in (None, FACTORY, entry.deployer):
        facts = facts._replace(receipt=node.ask(calls.receipt(sent.hash).optional()))
    elif not sent and entry.transaction_hash and entry.block <= head:
        receipt = node.ask(calls.receipt(entry.transaction_hash).optional())
        header = node.ask(calls.header(entry.block).optional())
        facts = facts._replace(
            receipt=receipt, hashes_in_block=header.transaction_hashes if header else None
        )
    return judge_entry(known, facts)
