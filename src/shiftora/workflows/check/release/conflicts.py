"""Whether a release may add to the manifest that is at its `--out`."""

from pathlib import Path

from shiftora.errors import Refused
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import NewContract
from shiftora.evidence.facts import ContractOnChain
from shiftora.evidence.judge.contracts import check_new_code
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.rpc import calls, snapshot
from shiftora.rpc.node import Node
from shiftora.workflows.predict.proposal import Proposal


def require_may_add_to(node: Node, release: Proposal, manifest: Manifest, out: Path) -> None:
    plan, listed = release.plan, {name: manifest.contract(name) for name in manifest.contracts}
    head = snapshot.pin(node, plan.chain_id)
    if manifest.chain_id != plan.chain_id:
        raise of_another_deployment(out, f"it is for chain {manifest.chain_id}")
    for name, deployed in listed.items():
        if why := _conflict(node, release, name, deployed, head):
            raise of_another_deployment(out, why)
    for name, entry in plan.existing.items():  # a reorg may have moved it to another block
        if name not in listed or listed[name].model_copy(update={"block": entry.block}) != entry:
            raise adds_to_another_manifest(out)


def _conflict(
    node: Node, release: Proposal, name: str, deployed: Deployed, head: int
) -> str | None:
    creation = release.plan.contracts.get(name)
    same = creation and creation.address == deployed.address
    if creation and not (same and creation.build_hash == deployed.build_hash):
        return f"it has another {name}"
    if creation and deployed.preview_digest == release.digest:
        return None  # this release's own entries follow the chain
    code = node.ask(calls.code(deployed.address, head))
    if hash_of(code) != deployed.runtime_hash:
        return f"its {name} is not on this chain"
    if not creation:
        return None
    if creation.step is not None:
        creates = release.plan.steps[creation.step].creates
        require_new_code(next(it for it in creates if it.address == creation.address), name, code)
    # A development chain that was started again may hold the same code at the same address.
    if hash_ := deployed.transaction_hash:
        receipt = node.ask(calls.receipt(hash_))
        if receipt is None or receipt.block != deployed.block:
            return f"the transaction of its {name} is not in block {deployed.block}"
    return None


def require_new_code(new: NewContract, name: str, code: bytes) -> None:
    if (check := check_new_code(new, name, ContractOnChain(code))).status == "failed":
        raise Refused(check.reason)


def of_another_deployment(out: Path, why: str) -> Refused:
    return Refused(f"{out} is another deployment's manifest: {why}; choose another --out")


def adds_to_another_manifest(out: Path) -> Refused:
    return Refused(
        f"the preview adds to another manifest than {out}; name that one with --deployment"
    )
