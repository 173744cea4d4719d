"""Finding a preview's contracts on chain, whoever sent them, and entering them in a manifest."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import Path

from eth_utils.address import to_checksum_address
from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.document import hash_of
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.verdict import Finding
from shiftora.games.registry import game_by_hash
from shiftora.rpc import calls, snapshot
from shiftora.rpc.calls import Json
from shiftora.rpc.flight import UNKNOWN_HASH, Flight, Mined, Wait, follow
from shiftora.rpc.node import Node, NodeError
from shiftora.workflows import documents
from shiftora.workflows.deploy.kept import keep_build, keep_sources
from shiftora.workflows.deploy.plan import AGAIN, Plan
from shiftora.workflows.deploy.preflight import require_built
from shiftora.workflows.deployment import read_state


def manifest_from(
    node: Node, plan: Plan, hashes: Sequence[str], wait: Wait, out: Path | None
) -> Manifest:
    """The manifest of transactions that another tool sent, if they did what the preview says.

    With `out`, it is saved there with its builds and sources, completing any that is there.
    """
    snapshot.pin(node, plan.preview.chain_id)
    manifest = manifest_so_far(node, plan, out)
    found: dict[str, Deployed] = {}
    for hash_ in hashes:
        mined = settled(node, Flight(hash=hash_), wait, hash_)
        names = [name for name in plan.recipes if created(node, plan, name, mined)]
        if not names:
            raise Refused(f"{hash_} {_why_not(plan, mined)}", transaction_hash=hash_)
        if int(mined.transaction.get("value") or "0x0", 16):
            raise Refused(
                f"{hash_} carried ether, and the preview has none", transaction_hash=hash_
            )
        found |= {name: entry(node, plan, name, mined.number, mined.transaction) for name in names}
    for name in plan.recipes:
        if name not in found | manifest.contracts and (there := located(node, plan, name, wait)):
            found[name] = there
    missing = [name for name in plan.recipes if name not in found | manifest.contracts]
    lost = bool(missing) and _lost_its_nonce(node, plan, missing[0])
    if missing and not lost:
        raise Refused(
            f"none of these transactions created {missing[0]}, and it is not at "
            f"{plan.preview.contracts[missing[0]].address}; send it too"
        )
    for name in plan.recipes:
        if name in found:
            manifest = enter(manifest, plan, name, found[name], out)
    if lost:
        refusal = Refused(f"another transaction took the nonce of {missing[0]}; {AGAIN}")
        raise with_what_is_kept(refusal, plan, manifest, out) if out else refusal
    return manifest


def _lost_its_nonce(node: Node, plan: Plan, name: str) -> bool:
    preview = plan.preview
    spent = node.ask(calls.nonce(preview.sender, snapshot.pin(node, preview.chain_id)))
    return not preview.salt and spent > (preview.contracts[name].nonce or 0)


def with_what_is_kept(refusal: Refused, plan: Plan, manifest: Manifest, out: Path) -> Refused:
    """A new preview of everything would deploy a second time what stands already."""
    kept = [name for name in plan.recipes if name in manifest.contracts]
    if not kept or not str(refusal).endswith(AGAIN):
        return refusal
    rest = [b.name if b.number else b.source_path for b in plan.builds if b.name not in kept]
    return Refused(
        f"{refusal} of the rest (`shiftora preview {' '.join(rest)}`, with its flags as before) "
        f"and deploy it with --out {out}, which keeps {' and '.join(kept)}",
        **refusal.facts,
    )


def manifest_so_far(
    node: Node, plan: Plan, out: Path | None, checked: Manifest | None = None
) -> Manifest:
    """The manifest at `out`, if this deployment may add to it. One is never `checked` twice."""
    preview = plan.preview
    if out:
        documents.reserve(Manifest, out)
    if out is None or not out.exists() or documents.is_empty(out):
        return Manifest(chain_id=preview.chain_id, contracts={})
    if (manifest := documents.load(Manifest, out)) == checked:
        return manifest
    block = snapshot.pin(node, preview.chain_id)
    if manifest.chain_id != preview.chain_id:
        conflicts: Iterable[str | None] = [f"it is for chain {manifest.chain_id}"]
    else:
        conflicts = (_conflict(node, plan, *each, block) for each in manifest.contracts.items())
    if why := next(filter(None, conflicts), None):
        raise Refused(f"{out} is another deployment's manifest: {why}; choose another --out")
    return manifest


def _conflict(node: Node, plan: Plan, name: str, deployed: Deployed, block: int) -> str | None:
    code = node.ask(calls.code(deployed.address, block))
    if hash_of(code) != deployed.runtime_hash:
        return f"its {name} is not on this chain"
    if not (creation := plan.preview.contracts.get(name)):
        return None
    if (creation.address, creation.build_hash) != (deployed.address, deployed.build_hash):
        return f"it has another {name}"
    require_built(plan, name, code)
    # A development chain that was started again may hold the same code at the same address.
    if hash_ := deployed.transaction_hash:
        receipt = node.ask(calls.receipt(hash_))
        if receipt is None or int(receipt["blockNumber"], 16) != deployed.block:
            return f"the transaction of its {name} is not in block {deployed.block}"
    return None


def enter(
    manifest: Manifest, plan: Plan, name: str, deployed: Deployed, out: Path | None
) -> Manifest:
    build = plan.recipes[name].build
    manifest = manifest.adding(name, deployed, build.compiler)
    if out:
        keep_build(out, build)
        keep_sources(out, build, deployed)
        documents.save(manifest, out)
    return manifest


def settled(node: Node, flight: Flight, wait: Wait, subject: str) -> Mined:
    mined = follow(node, flight, wait)
    if not isinstance(mined, Mined):
        raise unsettled(subject, mined, flight)
    return mined


def unsettled(subject: str, finding: Finding, flight: Flight) -> NotKnownYet | Refused:
    return (NotKnownYet if finding.verdict == "pending" else Refused)(
        f"{subject} is {finding.verdict}: {finding.reason}; run this command again to resume",
        verdict=finding.verdict,
        transaction_hash=flight.hash,
    )


def created(node: Node, plan: Plan, name: str, mined: Mined) -> bool:
    """Whether a transaction created a contract from its init code, at its previewed address."""
    preview, recipe, sent = plan.preview, plan.recipes[name], mined.transaction
    if mined.receipt["status"] != "0x1" or recipe.calldata not in decode_hex(sent["input"]):
        return False
    if _is_direct(plan, name, sent):
        address = recipe.address(sent["from"], int(sent["nonce"], 16))
        return address == preview.contracts[name].address
    # A Safe's transaction succeeds even where its call fails, so the state has to tell.
    if not recipe.salt or not _has_code(node, plan, name, mined.number):
        return False
    earlier = _has_code(node, plan, name, mined.number - 1)
    return not earlier and _creator_in(node, plan, name, mined.block) in (sent, None)


def located(node: Node, plan: Plan, name: str, wait: Wait) -> Deployed | None:
    """A contract that is at its address already, with the block and transaction that made it."""
    preview, creation = plan.preview, plan.preview.contracts[name]
    head = snapshot.pin(node, preview.chain_id)
    if not _has_code(node, plan, name, head):
        return None
    if not preview.salt:
        flight = Flight(hash=UNKNOWN_HASH, sender=preview.sender, nonce=creation.nonce or 0)
        mined = settled(node, flight, wait, name)
        if not created(node, plan, name, mined):
            raise Refused(f"another transaction took nonce {creation.nonce} from {name}; {AGAIN}")
        return entry(node, plan, name, mined.number, mined.transaction)
    try:
        step = 1  # back from the head in growing steps, as most nodes keep only recent state
        while step <= head and _has_code(node, plan, name, head - step):
            step *= 2
        blocks = range(max(head - step, 0), head + 1)
        number = blocks[bisect_left(blocks, True, key=lambda at: _has_code(node, plan, name, at))]
    except (NodeError, NotKnownYet) as error:
        raise (Refused if isinstance(error, NodeError) else NotKnownYet)(
            f"{name} is at {creation.address}, but the node cannot say since when ({error}); use "
            "an archive node, or `shiftora verify TX_HASH --against PREVIEW --out MANIFEST`"
        ) from None
    sent = _creator_in(node, plan, name, node.ask(calls.block(number)))
    if sent:
        settled(node, Flight(hash=sent["hash"]), wait, name)
    return entry(node, plan, name, number, sent)


def entry(node: Node, plan: Plan, name: str, block: int, sent: Json | None) -> Deployed:
    """Compare a new contract's code byte for byte, and make a real call to a game."""
    preview, creation = plan.preview, plan.preview.contracts[name]
    head = snapshot.pin(node, preview.chain_id, not_before=block)
    code = node.ask(calls.code(creation.address, head))
    require_built(plan, name, code)
    if not creation.build_hash and (game := game_by_hash(hash_of(code))):
        read_state(node, game, creation.address, preview.sender, head)
    return Deployed(
        address=creation.address,
        runtime_hash=hash_of(code),
        block=block,
        transaction_hash=sent["hash"] if sent else None,
        # Left out where it can be, so that a release that reads only version 1 opens the file.
        init_code_hash=creation.init_code_hash if preview.version > 1 else None,
        encoded_arguments=creation.encoded_arguments,
        salt=preview.salt,
        build_hash=creation.build_hash,
        deployer=_deployer(sent, preview.sender) if sent else None,
        preview_digest=preview.digest,
    )


def _deployer(sent: Json, sender: str) -> str:
    """A Safe's transaction goes to the Safe, from whoever executes it."""
    return sender if sent["to"] == sender.lower() else to_checksum_address(sent["from"])


def _has_code(node: Node, plan: Plan, name: str, block: int) -> bool:
    return bool(node.ask(calls.code(plan.preview.contracts[name].address, block)))


def _is_direct(plan: Plan, name: str, sent: Json) -> bool:
    recipe = plan.recipes[name]
    to = recipe.to and recipe.to.lower()
    return (sent["to"], sent["input"]) == (to, encode_hex(recipe.calldata))


def _creator_in(node: Node, plan: Plan, name: str, block: Json) -> Json | None:
    """Of the block in which a salted contract appeared, the transaction that made it, if clear."""
    calldata = plan.recipes[name].calldata
    carriers = [sent for sent in block["transactions"] if calldata in decode_hex(sent["input"])]
    receipts = node.batch(*(calls.receipt(sent["hash"]) for sent in carriers))
    succeeded = [
        sent
        for sent, receipt in zip(carriers, receipts, strict=True)
        if receipt is None or receipt["status"] == "0x1"
    ]
    # The factory reverts on a taken address, so a direct call that succeeded is the one.
    return next(
        iter([sent for sent in succeeded if _is_direct(plan, name, sent)] or succeeded), None
    )


def _why_not(plan: Plan, mined: Mined) -> str:
    sent, preview = mined.transaction, plan.preview
    if mined.receipt["status"] != "0x1":
        return "reverted"
    for name in plan.recipes:
        if _is_direct(plan, name, sent):
            return (
                f"created {name} from {to_checksum_address(sent['from'])} at nonce "
                f"{int(sent['nonce'], 16)}, not from {preview.sender} at nonce "
                f"{preview.contracts[name].nonce}, so it is not at the previewed address"
            )
    return "created none of the preview's contracts from its init code and arguments"
