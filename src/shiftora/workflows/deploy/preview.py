"""Previewing a deployment. There is no signer here, and the node is asked only to read."""

from shiftora.builds import registry
from shiftora.builds.build import Build
from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.creation import created_address
from shiftora.evidence.preview import Creation, Preview
from shiftora.rpc import calls, snapshot
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.node import Node
from shiftora.rpc.snapshot import Snapshot

# Init code that runs one instruction on zeros and then returns one byte. A chain that lacks one
# of these may accept the deployment and then fail every call.
_RETURN_A_BYTE = "60016000f3"
_PROBES = {"PUSH0": "5f", "MCOPY": "6000600060005e", "TLOAD": "60005c"}


def preview(node: Node, sender: str, fees: FeeChoice = FeeChoice()) -> Preview:
    builds = list(registry.current_builds().values())
    for build in builds:
        registry.require_fresh(build.name)
    seen = preflight(node, sender, chain_id=None)
    cap = seen.market.cap(fees)
    cost.require_fee(seen.market.going_rate, cap, "raise --max-fee")
    contracts = {each.name: _creation(seen, each, seen.nonce + n) for n, each in enumerate(builds)}
    worst = sum(cost.worst_cost(c.gas_limit, cap, c.rollup_fees) for c in contracts.values())
    return Preview(
        chain_id=seen.chain_id,
        sender=sender,
        compiler=builds[0].compiler,
        settings=builds[0].settings,
        contracts=contracts,
        fee_cap=cap,
        worst_cost=worst,
        balance=seen.balance,
        shortfall=max(worst - seen.balance, 0),
    )


def preflight(node: Node, sender: str, chain_id: int | None, least_nonce: int = 0) -> Snapshot:
    """The sender's standing on a chain that can run the contracts."""
    probes = [bytes.fromhex(code + _RETURN_A_BYTE) for code in _PROBES.values()]
    seen = snapshot.take(
        node.reader(),
        sender,
        lambda block: [calls.read(None, probe, block).optional() for probe in probes],
        chain_id,
        least_nonce=least_nonce,
    )
    missing = [name for name, answer in zip(_PROBES, seen.answers, strict=True) if not answer]
    if missing:
        raise Refused(
            f"chain {seen.chain_id} did not run the opcode {', '.join(missing)}; "
            "the contracts are compiled for the Cancun EVM"
        )
    return seen


def _creation(seen: Snapshot, build: Build, nonce: int) -> Creation:
    quote = seen.quote(None, build.init_code)
    return Creation(
        address=created_address(seen.account, nonce),
        nonce=nonce,
        source_hash=build.source_hash,
        init_code_hash=build.init_code_hash,
        runtime_hash=build.runtime_hash,
        init_code_size=len(build.init_code),
        runtime_size=len(build.runtime_code),
        gas=quote.estimate,
        gas_limit=quote.gas_limit,
        rollup_fees=quote.rollup_fees,
    )
