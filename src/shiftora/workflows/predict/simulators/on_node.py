"""Simulating by the node's own `eth_simulateV1`, which has the chain's gas rules but no trace."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.evidence.facts import Json, Log, quantity
from shiftora.rpc import calls
from shiftora.rpc.chain_rules import number_shift
from shiftora.rpc.node import Call, NodeError
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.predict.simulators.scenario import (
    Failure,
    Run,
    Scenario,
)

_METHOD = "eth_simulateV1"
_MOST_BLOCKS = 256


def simulate(snapshot: Snapshot, scenarios: Sequence[Scenario]) -> list[list[Run]]:
    """One round trip. Raises `NodeError` if the node does not simulate as it is asked to."""
    if len(scenarios[0].steps) > _MOST_BLOCKS:
        raise NodeError(_METHOD, f"it takes at most {_MOST_BLOCKS} blocks")
    # A node turns down a whole scenario whose gas limit is below what any transaction needs. To
    # turn down one for its timing, as geth does past 256 blocks, is no fault of a step.
    first, *others = scenarios
    requests: list[Call[Any]] = [_call(snapshot, first)]
    for each in others:
        request = _call(snapshot, each)
        requests.append(request.optional() if each.timing == first.timing else request)
    answers = snapshot.node.batch(*requests)
    refused = Failure(b"", "the node would not run it")
    found = [
        runs if runs is not None else [Run(scenario.block(snapshot, 0).when, [], b"", 0, refused)]
        for scenario, runs in zip(scenarios, answers, strict=True)
    ]
    if not all(found):
        raise NodeError(_METHOD, "it does not take the time and the number of a block")
    return found


def _call(snapshot: Snapshot, scenario: Scenario) -> Call[list[Run]]:
    blocks = [_block(snapshot, scenario, index) for index in range(len(scenario.steps))]
    overrides = scenario.overrides(snapshot).items()
    blocks[0]["stateOverrides"] = {address: each.as_json() for address, each in overrides}
    # Without validation, nodes set the base fee to zero, whatever the block says.
    request = {"blockStateCalls": blocks, "validation": True, "returnFullTransactions": True}
    params = request, hex(snapshot.head.number)
    return Call(_METHOD, params, partial(_runs, snapshot, scenario))


def _block(snapshot: Snapshot, scenario: Scenario, index: int) -> Json:
    block = scenario.block(snapshot, index)
    message = calls.message(*scenario.message(snapshot, index), scenario.gas_limits[index])
    overrides = {
        "number": hex(block.when.number - number_shift(snapshot)),
        "time": hex(block.when.timestamp),
        "prevRandao": encode_hex(block.randomness),
        "feeRecipient": encode_hex(block.coinbase),
        "gasLimit": hex(snapshot.head.gas_limit),  # reth refuses a higher one
    }
    price = {"gasPrice": hex(block.base_fee + block.tip)}
    if snapshot.market.base_fee is not None:
        overrides["baseFeePerGas"] = hex(block.base_fee)
    return {"blockOverrides": overrides, "calls": [message | price]}


def _runs(snapshot: Snapshot, scenario: Scenario, blocks: list[Json]) -> list[Run]:
    """There are none if the node ignored the blocks that it was given."""
    runs: list[Run] = []
    for index, block in enumerate(each for each in blocks if each["calls"]):
        when, (call,) = scenario.block(snapshot, index).when, block["calls"]
        number = quantity(block["number"]) + number_shift(snapshot)
        if (quantity(block["timestamp"]), number) != when:
            return []
        returned, gas_used = decode_hex(call.get("returnData") or "0x"), quantity(call["gasUsed"])
        run = Run(when, [], b"", gas_used)
        given = _gas_given(block) or scenario.gas_limits[index]
        if given < scenario.gas_limits[index] and run.used_up(given):
            raise NodeError(_METHOD, "its own cap on gas cut a step short")
        if quantity(call["status"]) != 1:
            error = call.get("error") or {}
            data = decode_hex(error.get("data") or "0x") or returned  # geth's place, and anvil's
            said = snapshot.node.redact(str(error.get("message", "it failed")))[:300]
            return [*runs, run._replace(failure=Failure(data, said))]
        runs.append(run._replace(logs=list(map(Log.from_json, call["logs"])), returned=returned))
    if len(runs) != len(scenario.steps):
        raise ValueError("a step is missing")
    return runs


def _gas_given(block: Json) -> int | None:
    """geth, reth and Erigon lower a call's gas to their own cap. Only its transaction shows it."""
    transactions = (each for each in block.get("transactions") or () if isinstance(each, dict))
    return next((quantity(each["gas"]) for each in reversed([*transactions])), None)
