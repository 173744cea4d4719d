"""Verifying a record, a deployment, or a transaction that any client sent."""

from typing import Any

from eth_utils.address import to_checksum_address
from eth_utils.hexadecimal import decode_hex

from shiftora.builds import registry as builds
from shiftora.builds.abi import RawLog
from shiftora.errors import BadInput, NotKnownYet, Refused
from shiftora.evidence import inclusion
from shiftora.evidence.record import Record
from shiftora.evidence.verdict import Finding
from shiftora.games.game import Action, Game, S
from shiftora.games.refusal import Refusal
from shiftora.rpc import calls, snapshot
from shiftora.rpc.flight import Flight, Mined, Sighting, Wait, follow
from shiftora.rpc.node import Node
from shiftora.workflows import predictions
from shiftora.workflows.deployment import Deployment, UnknownBuild, read_state, require_code
from shiftora.workflows.history.history import state_from_logs
from shiftora.workflows.history.replay import Replay
from shiftora.workflows.verify.outcome import Outcome, judged


def verify_record(record: Record, node: Node | None, wait: Wait) -> Outcome:
    """Recheck a record offline. A node adds that its block is canonical and its code is ours."""
    record.check()
    predictions.require_sound(record.claim)
    claim, held = record.claim, record.summary
    if node is None:
        return Outcome(record.finding(), held.transaction_hash, claim, record)
    snapshot.pin(node, claim.chain_id)
    flight = Flight(
        hash=held.transaction_hash,
        sender=record.transaction["from"],
        nonce=int(record.transaction["nonce"], 16),
        seen=Sighting(block=held.block, block_hash=held.block_hash),
    )
    found = follow(node, flight, wait)
    if not isinstance(found, Mined):
        return Outcome(found, flight.hash, claim)
    same_block = found.block["hash"] == held.block_hash
    if same_block and inclusion.receipt_of(found.receipt) != record.receipt:
        raise Refused("the node has another receipt for this transaction than the record")
    code = node.ask(calls.code(claim.contract, snapshot.pin(node, claim.chain_id, found.number)))
    require_code(predictions.game_of(claim).contract, claim.runtime_hash, claim.contract, code)
    return judged(node, claim, found, record.replaces or flight.hash)


def verify_manifest(deployment: Deployment) -> dict[str, str | None]:
    """For each contract, what is wrong with it, if anything."""
    block = deployment.pin()
    return {name: _fault(deployment, name, block) for name in deployment.manifest.contracts}


def _fault(deployment: Deployment, name: str, block: int) -> str | None:
    node, deployed = deployment.node, deployment.manifest.contract(name)
    code = node.ask(calls.code(deployed.address, block))
    # A node may have forgotten an old transaction, so only a receipt that disagrees counts.
    receipt = deployed.transaction_hash and node.ask(calls.receipt(deployed.transaction_hash))
    try:
        build = builds.by_runtime_hash(deployed.runtime_hash)
        if build is None or build.name != name:
            raise UnknownBuild.named_by("the manifest", deployed.runtime_hash, name)
        require_code(name, build.runtime_hash, deployed.address, code)
    except Refused as refusal:
        return str(refusal)
    if receipt:
        created = str(receipt.get("contractAddress")).lower(), int(receipt["blockNumber"], 16)
        if created != (deployed.address.lower(), deployed.block):
            return f"its transaction did not create {deployed.address} in block {deployed.block}"
    return None


def verify_transaction(deployment: Deployment, hash_: str, wait: Wait) -> Outcome:
    """With no review to go by, predict the write from the state just before it."""
    deployment.pin()
    mined = follow(deployment.node, Flight(hash=hash_), wait)
    if not isinstance(mined, Mined):
        return Outcome(mined, hash_)
    reverted = mined.receipt["status"] != "0x1"

    def unpredicted(reason: str) -> Outcome:
        finding = Finding("reverted" if reverted else "diverged", reason)
        return Outcome(finding, mined.transaction["hash"], confirmations=mined.confirmations)

    write = _write_in(deployment, mined)
    if write is None:
        if mined.transaction["hash"] != hash_:
            return Outcome(Finding("replaced", "another action took the nonce"), hash_)
        return unpredicted("it made no write to this deployment's contracts")
    game, account, action = write
    address = deployment.address(game)
    deployment.read(game, account, deployment.pin(mined.number))  # refuses other code
    before = _state_before(deployment, game, account, mined)
    try:
        prediction = predictions.predict(
            deployment.manifest.chain_id, game, address, account, before, action
        )
    except (Refusal, BadInput) as refusal:
        return unpredicted(f"the rules refuse it: {refusal}")
    return judged(deployment.node, prediction, mined, hash_)


def _write_in(deployment: Deployment, mined: Mined) -> tuple[Game[Any], str, Action] | None:
    """A direct call says what it asked for. One inside a smart account shows only in its event."""
    games = {deployment.address(game).lower(): game for game in deployment.games}
    transaction = mined.transaction
    if game := games.get(transaction["to"]):
        action = game.decode_calldata(decode_hex(transaction["input"]))
        return action and (game, to_checksum_address(transaction["from"]), action)
    for log in mined.receipt["logs"]:
        game, topics = games.get(log["address"]), log["topics"]
        raw = RawLog(tuple(map(decode_hex, topics)), decode_hex(log["data"]))
        if game and len(topics) == 2 and (event := game.decode_event(raw)):
            return game, to_checksum_address(topics[1][-40:]), game.action_of(*event)
    return None


def _state_before(deployment: Deployment, game: Game[S], account: str, mined: Mined) -> S:
    """The parent block's state, with the writes that came earlier in the same block."""
    node, address, block = deployment.node, deployment.address(game), mined.number
    try:
        state = read_state(node, game, address, account, block - 1)
    except (Refused, NotKnownYet):
        state = state_from_logs(deployment, game, account, block - 1)
    replay = Replay(game, account, state)
    index = int(mined.receipt["transactionIndex"], 16)
    earlier = {transaction["hash"] for transaction in mined.block["transactions"][:index]}
    for log in node.ask(calls.logs(address, account, block, block)):
        if log.transaction_hash in earlier:
            replay.apply(log)
    return replay.state
