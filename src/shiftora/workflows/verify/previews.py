"""Verifying a preview, which needs no key."""

from pathlib import Path

from shiftora.errors import Refused
from shiftora.evidence.checks import PASSED, Check, failed, not_checked
from shiftora.evidence.cost import ether
from shiftora.evidence.preview import Preview
from shiftora.evidence.verdict import Finding
from shiftora.rpc.node import Node
from shiftora.workflows.deploy.plan import Plan, plan_of
from shiftora.workflows.deploy.preflight import require_deployable
from shiftora.workflows.verify.manifests import DeploymentReport


def verify_preview(preview: Preview, path: Path | None, node: Node | None) -> DeploymentReport:
    said, cautions = "every figure follows from the builds", []
    try:
        plan = plan_of(preview, path)
    except Refused as refusal:
        checks = {"figures": failed(refusal), "deployable": not_checked("its figures are wrong")}
    else:
        deployable, standing = _deployable(node, plan)
        said += f", at a worst cost of {ether(preview.worst_cost)}{standing}"
        checks, cautions = {"figures": PASSED, "deployable": deployable}, plan.cautions()
    contracts = {name: (creation.address, checks) for name, creation in preview.contracts.items()}
    finding = Finding("matched", said)
    report = DeploymentReport(finding, preview.chain_id, preview.sender, contracts, None, cautions)
    return report.checked(checks)


def _deployable(node: Node | None, plan: Plan) -> tuple[Check, str]:
    if node is None:
        return not_checked("only a node can say whether it can still be deployed; pass --rpc"), ""
    try:
        missing = require_deployable(node.reader(), plan)
    except Refused as refusal:
        return failed(refusal), ""
    return PASSED, "; it can still be deployed" if missing else "; it is already deployed"
