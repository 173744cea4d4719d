"""Deploying exactly what a preview describes, and nothing twice."""

import json
from pathlib import Path

from eth_utils.hexadecimal import encode_hex

from shiftora.builds import registry
from shiftora.builds.build import Build
from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence import cost
from shiftora.evidence.creation import created_address
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.preview import Preview
from shiftora.files import write_atomically
from shiftora.games.registry import game_by_hash
from shiftora.rpc import calls, snapshot
from shiftora.rpc.flight import UNKNOWN_HASH, Flight, Mined, follow
from shiftora.rpc.node import Node
from shiftora.rpc.signers import Unsigned
from shiftora.workflows import documents
from shiftora.workflows.deploy.preview import preflight
from shiftora.workflows.deployment import UnknownBuild, read_state
from shiftora.workflows.write.journal import Journal
from shiftora.workflows.write.sender import Sender

AGAIN = "make a new preview"


def require_authorized(preview: Preview, digest: str) -> None:
    if digest.strip().lower().removeprefix("0x") != preview.digest[2:]:
        raise Refused("--authorize is not this preview's digest; read the preview and copy it")
    for name, creation in preview.contracts.items():
        _build(preview, name)
        registry.require_fresh(name)
        if creation.address != created_address(preview.sender, creation.nonce):
            raise Refused(f"the preview's {name} address does not follow from its nonce; {AGAIN}")


def deploy(sender: Sender, preview: Preview, digest: str, out: Path) -> Manifest:
    require_authorized(preview, digest)
    sender.signer.require_is(preview.sender, "the preview's sender")
    documents.reserve(Manifest, out)
    with sender.journal(preview.chain_id) as held:
        if finished := _finished(sender.node, preview, out):
            return finished
        contracts = {name: _create(sender, held, preview, name) for name in preview.contracts}
        manifest = Manifest(
            chain_id=preview.chain_id,
            contracts=contracts,
            deployer=preview.sender,
            compiler=preview.compiler,
            preview_digest=preview.digest,
        )
        _finished(sender.node, preview, out)  # another deployment may have taken the path since
        for name in preview.contracts:
            source = json.dumps(_build(preview, name).standard_input, indent=2)
            write_atomically(sources_beside(out) / f"{name}.json", source + "\n")
        documents.save(manifest, out)
        for name in preview.contracts:
            if entry := held.find(_request(preview, name)):
                held.remove(entry, mined_as=contracts[name].transaction_hash)
    return manifest


def sources_beside(manifest: Path) -> Path:
    """The folder with the standard-JSON inputs that an explorer verifies the source from."""
    return manifest.with_name(f"{manifest.stem}-sources")


def _build(preview: Preview, name: str) -> Build:
    creation = preview.contracts[name]
    build = registry.by_init_code_hash(creation.init_code_hash)
    if build is None or build.name != name:
        raise Refused(f"the preview's init code is not a packaged build of {name}; {AGAIN}")
    if build.runtime_hash != creation.runtime_hash:
        raise UnknownBuild.named_by("the preview", creation.runtime_hash, name)
    return build


def _finished(node: Node, preview: Preview, out: Path) -> Manifest | None:
    """This deployment's manifest, if it is there already. Any other manifest is refused."""
    if not out.exists() or documents.is_empty(out):
        return None
    manifest = documents.load(Manifest, out)
    hashes = [deployed.transaction_hash or UNKNOWN_HASH for deployed in manifest.contracts.values()]
    on_this_chain = all(node.batch(*map(calls.receipt, hashes)))
    if manifest.preview_digest != preview.digest or not on_this_chain:
        raise Refused(f"{out} is another deployment's manifest; choose another --out")
    return manifest


def _create(sender: Sender, held: Journal, preview: Preview, name: str) -> Deployed:
    creation, request = preview.contracts[name], _request(preview, name)
    node = sender.node
    entry = held.find(request)
    signed = entry and entry.flight.signed
    if not signed and node.ask(calls.code(creation.address, snapshot.pin(node, preview.chain_id))):
        sender.say(f"{name} is already at {creation.address}")
        flight = Flight(hash=UNKNOWN_HASH, sender=preview.sender, nonce=creation.nonce)
    else:
        flight = sender.carry(held, request, lambda: _checked(node, preview, name))
    mined = follow(node, flight, sender.wait)
    if not isinstance(mined, Mined):
        raise (NotKnownYet if mined.verdict == "pending" else Refused)(
            f"{name} is {mined.verdict}: {mined.reason}; run this command again to resume",
            verdict=mined.verdict,
            transaction_hash=flight.hash,
        )
    transaction, receipt = mined.transaction, mined.receipt
    if (transaction["to"], transaction["input"]) != (
        None,
        encode_hex(_build(preview, name).init_code),
    ):
        raise Refused(f"another transaction took nonce {creation.nonce} from {name}; {AGAIN}")
    if receipt["status"] != "0x1":
        raise Refused(f"creating {name} reverted in {transaction['hash']}; {AGAIN}")
    deployed = Deployed(
        address=creation.address,
        runtime_hash=creation.runtime_hash,
        block=mined.number,
        transaction_hash=transaction["hash"],
    )
    _try_out(node, preview, name, mined.number)
    sender.say(f"{name} is at {creation.address}; its code is the packaged code")
    return deployed


def _checked(node: Node, preview: Preview, name: str) -> Unsigned:
    """A contract's transaction, once this one and those after it have passed the preflight."""
    creation, cap = preview.contracts[name], preview.fee_cap
    seen = preflight(node, preview.sender, preview.chain_id, least_nonce=creation.nonce)
    if seen.nonce != creation.nonce:
        raise Refused(
            f"the sender's nonce is {seen.nonce}, not the previewed {creation.nonce}, "
            f"so {name} would not be at {creation.address}; {AGAIN}"
        )
    # Once a contract stands, a new preview would deploy it a second time.
    names = list(preview.contracts)
    again = AGAIN if name == names[0] else "run this command again once it has fallen"
    cost.require_fee(seen.market.going_rate, cap, again)
    worst = 0
    for remaining in names[names.index(name) :]:
        limit = preview.contracts[remaining].gas_limit
        quote = seen.quote(None, _build(preview, remaining).init_code, limit)
        cost.require_gas(quote.estimate, limit, again)
        worst += cost.worst_cost(limit, cap, quote.rollup_fees)
    cost.require_funds(preview.sender, seen.balance, worst)
    code = _build(preview, name).init_code
    return Unsigned(preview.chain_id, creation.nonce, None, code, creation.gas_limit, cap)


def _try_out(node: Node, preview: Preview, name: str, created: int) -> None:
    """Compare a contract's code byte for byte, and make a real call to it."""
    game = game_by_hash(preview.contracts[name].runtime_hash)
    assert game is not None
    block = snapshot.pin(node, preview.chain_id, not_before=created)
    read_state(node, game, preview.contracts[name].address, preview.sender, block)


def _request(preview: Preview, name: str) -> str:
    return f"deploy {name} {preview.digest}"
