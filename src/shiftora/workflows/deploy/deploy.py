"""Deploying exactly what a preview describes, and nothing twice."""

from pathlib import Path

from shiftora.builds import registry
from shiftora.builds.build import Build
from shiftora.errors import Refused
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.preview import Preview
from shiftora.rpc import calls, snapshot
from shiftora.rpc.flight import Mined, follow
from shiftora.rpc.signers import Presigned, Unsigned
from shiftora.workflows.deploy import manifests
from shiftora.workflows.deploy.plan import AGAIN, Plan, plan_of
from shiftora.workflows.deploy.preflight import recheck
from shiftora.workflows.write.journal import Journal
from shiftora.workflows.write.sender import Sender

_REQUEST = "deploy "


def authorized(preview: Preview, digest: str, source: Path | None = None) -> Plan:
    if digest.strip().lower().removeprefix("0x") != preview.digest[2:]:
        raise Refused("--authorize is not this preview's digest; read the preview and copy it")
    return plan_of(preview, source)


def deploy(
    sender: Sender, preview: Preview, digest: str, out: Path, source: Path | None = None
) -> Manifest:
    """Each contract enters the manifest as soon as it stands. `source` is the preview's file."""
    plan, node, signer = authorized(preview, digest, source), sender.node, sender.signer
    signer.require_is(preview.sender, "the preview's sender")
    if isinstance(signer, Presigned):
        first = min(each.nonce for each in signer.transactions)
        signer.require_exactly(plan.transactions(first).values())
    with sender.journal(preview.chain_id) as held:
        manifest = manifests.manifest_so_far(node, plan, out)
        for name in plan.recipes:
            if name not in manifest.contracts:
                try:
                    deployed = _create(sender, held, plan, name, source)
                except Refused as refusal:
                    raise manifests.with_what_is_kept(refusal, plan, manifest, out) from None
                # Another deployment may have written to the path since.
                manifest = manifests.manifest_so_far(node, plan, out, checked=manifest)
                manifest = manifests.enter(manifest, plan, name, deployed, out)
            _forget(held, _request(preview, name), manifest.contracts[name].transaction_hash)
        _forget_overtaken(sender, held, preview.chain_id)
    return manifest


def _create(sender: Sender, held: Journal, plan: Plan, name: str, source: Path | None) -> Deployed:
    node, preview, creation = sender.node, plan.preview, plan.preview.contracts[name]
    request = _request(preview, name)
    entry = held.find(request)
    if not (entry and entry.flight.newest):
        if deployed := manifests.located(node, plan, name, sender.wait):
            sender.say(f"{name} is already at {creation.address}")
            return deployed
        if name not in preview.to_send:
            raise Refused(f"{name} is no longer at {creation.address}; {AGAIN}")
    flight = sender.carry(held, request, lambda: _checked(sender, held, plan, name, source))
    mined = follow(node, flight, sender.wait)
    if not isinstance(mined, Mined) and mined.verdict != "replaced":
        raise manifests.unsettled(name, mined, flight)
    took = mined.transaction if isinstance(mined, Mined) else {}
    try:
        if isinstance(mined, Mined) and manifests.created(node, plan, name, mined):
            deployed = manifests.entry(node, plan, name, mined.number, took)
            sender.say(f"{name} is at {creation.address}; its code is the previewed code")
            return deployed
    except Refused:
        _forget(held, request, took.get("hash"))
        raise
    _forget(held, request, took.get("hash"))
    if preview.salt and (deployed := manifests.located(node, plan, name, sender.wait)):
        sender.say(f"Another transaction created {name} at {creation.address} first")
        return deployed
    if took.get("input") == "0x" + plan.recipes[name].calldata.hex():
        raise Refused(f"creating {name} reverted in {took['hash']}; {AGAIN}", verdict="reverted")
    again = "run this command again to send it anew" if preview.salt else AGAIN
    raise Refused(
        f"another transaction took nonce {flight.nonce} from {name}; {again}", verdict="replaced"
    )


def _checked(sender: Sender, held: Journal, plan: Plan, name: str, source: Path | None) -> Unsigned:
    """A contract's transaction, once it and those after it have passed the preflight."""
    node, preview = sender.node, plan.preview
    later = preview.to_send[preview.to_send.index(name) + 1 :]
    if preview.salt:  # anyone may have created one of them since
        block = snapshot.pin(node, preview.chain_id)
        later = [n for n in later if not node.ask(calls.code(preview.contracts[n].address, block))]
    for each in (name, *later):
        _require_unedited(plan.recipes[each].build, source)
    seen = recheck(node, plan, [name, *later], held.settled.nonce + 1 if held.settled else 0)
    for warning in seen.market.warnings(preview.fee_cap) if name == preview.to_send[0] else ():
        sender.say(f"Warning: {warning}")
    return plan.transaction(name, seen.nonce)


def _require_unedited(build: Build, source: Path | None) -> None:
    """Where the source is at hand, what is shipped must be what is tested there."""
    if build.number:
        registry.require_fresh(build.name)
        return
    folders = (Path.cwd(), *(source.resolve().parents if source else ()))
    root = next((folder for folder in folders if (folder / build.source_path).is_file()), None)
    if root and (edited := build.edited_under(root)):
        raise Refused(f"{edited[0]} has changed since {build.name} was previewed; {AGAIN}")


def _forget(held: Journal, request: str, mined_as: str | None) -> None:
    """Bytes that the node rejected spent no nonce, whoever created the contract."""
    if entry := held.find(request):
        held.remove(entry, mined_as if entry.flight.newest else None)


def _forget_overtaken(sender: Sender, held: Journal, chain_id: int) -> None:
    """Drop the creations of abandoned previews whose nonces are spent."""
    if left := [entry for entry in held.entries if entry.request.startswith(_REQUEST)]:
        block = snapshot.pin(sender.node, chain_id)
        spent = sender.node.ask(calls.nonce(sender.signer.address, block))
        for entry in left:
            if entry.flight.nonce < spent:
                held.remove(entry)


def _request(preview: Preview, name: str) -> str:
    return f"{_REQUEST}{name} {preview.digest}"
