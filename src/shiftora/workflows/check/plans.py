"""Verifying a preview or a review, which needs no key."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shiftora.errors import Refused
from shiftora.evidence.checks import PASSED, Check, Finding, failed, not_checked
from shiftora.evidence.cost import ether
from shiftora.evidence.plan import Plan
from shiftora.rpc import calls
from shiftora.rpc.flight import ONE_LOOK
from shiftora.rpc.node import Node
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.check.manifests import DeploymentReport
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.progress import Progress
from shiftora.workflows.check.release.rest import require_none_made
from shiftora.workflows.predict.cautions import cautions_of, unused_addresses
from shiftora.workflows.predict.gas import gas_ceiling
from shiftora.workflows.predict.opening import proposal_of
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.recheck import recheck, require_unedited
from shiftora.workflows.predict.simulation import observe
from shiftora.workflows.store.contracts import Contracts


def verify_plan(
    plan: Plan, digest: str, path: Path | None, node: Node | None, known: Contracts
) -> tuple[DeploymentReport, Proposal | None]:
    """There is a proposal only if the figures are right."""
    said, cautions, proposal = "every figure follows from the builds", [], None
    try:
        proposal = proposal_of(plan, digest, path, known)
    except Refused as refusal:
        checks = {"figures": failed(refusal), "deployable": not_checked("its figures are wrong")}
    else:
        deployable, standing = _deployable(node, proposal, known)
        said += f", at a worst cost of {ether(plan.worst_wei)}{standing}"
        checks, cautions = {"figures": PASSED, "deployable": deployable}, cautions_of(proposal)
    contracts = {name: (creation.address, checks) for name, creation in plan.contracts.items()}
    finding = Finding("matched", said)
    report = DeploymentReport(finding, plan.chain_id, plan.sender, contracts, None, cautions)
    if proposal:
        report = replace(report, summary=proposal.summary)
    return report.checked(checks), proposal


def _deployable(node: Node | None, release: Proposal, known: Contracts) -> tuple[Check, str]:
    """What `deploy` or `submit` would check before it sent anything."""
    try:
        if node is None:
            require_unedited(release, range(len(release.plan.steps)))
            return not_checked("only a node can say whether it can be deployed; pass --rpc"), ""
        if release.plan.kind == "review":
            recheck(node, release)
            return PASSED, "; it can still be sent"
        log = known.manifest.log_of(release.digest) if known.manifest else None
        listed = known.path if log and node.ask(calls.receipt(log.transactions[-1])) else None
        progress = Progress(ReleaseFiles(node.reader(), release, listed, writes=False), ONE_LOOK)
        with progress.explaining_stops():
            if left := progress.steps_left():
                if release.plan.sender_is_contract and not left[0]:
                    require_none_made(node, release)
                _, snapshot = recheck(node, release, left)
                _require_no_code_left_open(snapshot, release, left)
                if not left[0]:
                    _require_warned(snapshot, release)
            else:
                progress.require_views_as_previewed()
    except Refused as refusal:
        return failed(refusal), ""
    return PASSED, "; it can still be deployed" if left else "; it is already deployed"


def _require_no_code_left_open(snapshot: Snapshot, release: Proposal, left: Sequence[int]) -> None:
    """A preview must not leave out a runtime hash that can be known."""
    steps = [release.plan.steps[index] for index in left]
    if not any(new.unknown_bytes for planned in steps for new in planned.creates):
        return
    observed = observe(snapshot, [planned.step for planned in steps], gas_ceiling(snapshot))
    for planned, each in zip(steps, observed, strict=True):
        for new in planned.creates:
            if new.unknown_bytes and not each.new_contract(new.address).unknown_bytes:
                name = release.directory.name(new.address)
                raise release.stale(f"the preview leaves out the runtime hash of {name}")


def _require_warned(snapshot: Snapshot, release: Proposal) -> None:
    """A reviewer relies on the preview's cautions, so it must not leave one out."""
    for address in unused_addresses(snapshot, release) if release.plan.changes is not None else ():
        if address not in release.plan.unused_addresses:
            raise Refused(f"the preview does not say that {address} has no code and no history")
