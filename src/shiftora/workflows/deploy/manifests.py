"""Finding a preview's contracts on chain, whoever sent them, and entering them in a manifest."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from eth_utils.address import to_checksum_address
from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.document import hash_of
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.verdict import Finding
from shiftora.games.registry import game_by_hash
from shiftora.rpc import calls, snapshot
from shiftora.rpc.calls import Json
from shiftora.rpc.flight import Flight, Mined, Wait, follow
from shiftora.rpc.node import Node
from shiftora.workflows import documents
from shiftora.workflows.deploy.kept import keep_build, keep_sources
from shiftora.workflows.deploy.plan import AGAIN, Plan
from shiftora.workflows.deploy.preflight import require_built
from shiftora.workflows.deployment import read_state
from shiftora.workflows.verify.origin import Created, find_creation

_EXECUTION_SUCCESS = hash_of(b"ExecutionSuccess(bytes32,uint256)")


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
        f"and deploy it with --out {out}, which keeps {', '.join(kept)}",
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
    again = "run this command again to resume"
    if flight.newest:
        again += ", or `shiftora speed-up` if it is stuck"
    return (NotKnownYet if finding.verdict == "pending" else Refused)(
        f"{subject} is {finding.verdict}: {finding.reason}; {again}",
        verdict=finding.verdict,
        transaction_hash=flight.newest_hash,
    )


def created(node: Node, plan: Plan, name: str, mined: Mined) -> bool:
    """Whether a transaction created a contract from its init code, at its previewed address."""
    preview, recipe, sent = plan.preview, plan.recipes[name], mined.transaction
    if mined.receipt["status"] != "0x1" or recipe.calldata not in decode_hex(sent["input"]):
        return False
    if _is_direct(plan, name, sent):
        address = recipe.address(sent["from"], int(sent["nonce"], 16))
        return address == preview.contracts[name].address
    try:  # A Safe's transaction may succeed where its call fails, so the state has to tell.
        made = _creation(node, plan, name, mined.number) if recipe.salt else None
    except (Refused, NotKnownYet):
        # Most nodes soon drop that state. The factory reverts on a taken address, so a Safe's
        # word that its call succeeded will do.
        logs = [(log["address"], log["topics"][:1]) for log in mined.receipt["logs"]]
        if (preview.sender.lower(), [_EXECUTION_SUCCESS]) not in logs:
            raise
        return decode_hex(FACTORY) in decode_hex(sent["input"])
    return bool(made and made.transaction and made.transaction["hash"] == sent["hash"])


def located(node: Node, plan: Plan, name: str, wait: Wait) -> Deployed | None:
    """A contract that is at its address already, with the block and transaction that made it."""
    made = _creation(node, plan, name, snapshot.pin(node, plan.preview.chain_id))
    if made is None:
        return None
    # With a salt, the address itself proves the init code.
    if not plan.preview.salt and made.init_code != plan.recipes[name].init_code:
        nonce = plan.preview.contracts[name].nonce
        raise Refused(f"another transaction took nonce {nonce} from {name}; {AGAIN}")
    if made.transaction and wait.confirmations > 1:
        settled(node, Flight(hash=made.transaction["hash"]), wait, name)
    return entry(node, plan, name, made.block, made.transaction)


def _creation(node: Node, plan: Plan, name: str, block: int) -> Created | None:
    address = plan.preview.contracts[name].address
    if not node.ask(calls.code(address, block)):
        return None
    if made := find_creation(node, address, block):
        return made
    raise Refused(
        f"{name} is at {address}, but the node does not say since when; use an archive node, or "
        "give the transaction that created it to `shiftora verify TX_HASH --against PREVIEW`"
    )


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


def _is_direct(plan: Plan, name: str, sent: Json) -> bool:
    recipe = plan.recipes[name]
    to = recipe.to and recipe.to.lower()
    return (sent["to"], sent["input"]) == (to, encode_hex(recipe.calldata))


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
