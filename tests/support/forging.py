"""Contracts and files as a forger would make them, and a wallet that batches."""

import json
from functools import cache
from pathlib import Path

import vyper
from eth_abi import encode
from eth_utils import decode_hex, keccak, to_checksum_address

from shiftora.builds.registry import current_build
from shiftora.evidence.document import digest_of
from shiftora.games.game import Action
from shiftora.games.registry import current_game
from tests.support.network import OTHER, WALLET

TILES = current_build("ShiftoraTiles")

BATCHER = """
@external
def run(targets: DynArray[address, 8], calls: DynArray[Bytes[3000], 8]):
    for i: uint256 in range(len(targets), bound=8):
        ok: bool = raw_call(targets[i], calls[i], revert_on_failure=False)

@external
def create(code: Bytes[3000], undo: bool):
    made: address = raw_create(code)
    assert not undo
"""


@cache
def batcher_code():
    return vyper.compile_code(BATCHER, output_formats=["bytecode_runtime"])["bytecode_runtime"]


def batcher(net, byte="5a"):
    """The address of a smart account that makes any calls, and goes on if one fails."""
    address = to_checksum_address("0x" + byte * 20)
    net.rpc("anvil_setCode", address, batcher_code())
    return address


def delegate(net):
    """Have the wallet run the batcher's code, by EIP-7702."""
    authorization = {"chainId": 31337, "address": batcher(net), "nonce": net.nonce()}
    net.send(OTHER, to=OTHER.address, authorizationList=[WALLET.sign_authorization(authorization)])


def run_data(*calls):
    types = ["address[]", "bytes[]"]
    return keccak(text="run(address[],bytes[])")[:4] + encode(types, list(zip(*calls, strict=True)))


def create_data(code, undo=False):
    return keccak(text="create(bytes,bool)")[:4] + encode(["bytes", "bool"], [code, undo])


def write(net, game, function, *args):
    return net.address(game), current_game(game).calldata(Action(function, args))


def batch(net, *calls, through=WALLET.address):
    return net.send(OTHER, to=through, data=run_data(*calls), gas=3_000_000)


def forged_init_code(prelude=b"\x60\x01\x5f\x55", log=None):
    """Runs `prelude` (by default a store), emits `log`, and returns the genuine tiles."""

    def push(number):
        return b"\x61" + number.to_bytes(2)

    code = prelude
    if log:
        data = decode_hex(log["data"])
        for at in range(0, len(data), 32):
            code += b"\x7f" + data[at : at + 32] + push(at) + b"\x52"
        code += b"".join(b"\x7f" + decode_hex(topic) for topic in reversed(log["topics"]))
        code += push(len(data)) + b"\x5f\xa2"
    size = push(len(TILES.runtime_code))
    return (
        code + size + push(len(code) + 13) + b"\x5f\x39" + size + b"\x5f\xf3" + TILES.runtime_code
    )


def manifest_for(net, address, hash_, **changes):
    """Write a manifest of the tiles alone, as someone would by hand."""
    block = int(net.rpc("eth_getTransactionReceipt", hash_)["blockNumber"], 16)
    entry = {"address": address, "runtime_hash": TILES.runtime_hash, "block": block}
    contracts = {"ShiftoraTiles": entry | {"transaction_hash": hash_} | changes}
    head = {"format": "shiftora.manifest", "version": 1}
    net.manifest.write_text(json.dumps(head | {"chain_id": 31337, "contracts": contracts}))


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[key], (*path, key))
    else:
        yield path


def sealed(value):
    """With every digest made right again."""
    if isinstance(value, list):
        return list(map(sealed, value))
    if not isinstance(value, dict):
        return value
    fields = {key: sealed(each) for key, each in value.items()}
    return fields | {"digest": digest_of(fields)} if "digest" in fields else fields


def changed(fields, path, new):
    """A copy with one value replaced."""
    if not path:
        return new
    copy = fields.copy()
    copy[path[0]] = changed(fields[path[0]], path[1:], new)
    return copy


def forge(file, **changes):
    """Change a file's fields, named as `plan__steps__0__gas`, and seal it again."""
    fields = json.loads(file.read_text())
    for name, new in changes.items():
        path = [int(key) if key.isdigit() else key for key in name.split("__")]
        fields = changed(fields, path, new)
    file.write_text(json.dumps(sealed(fields)))
    return file


def with_gas_limit(review, limit):
    """Forge a review's gas limit, and the worst cost that follows from it."""
    price = int(json.loads(review.read_text())["fee_cap"]["max_fee_per_gas"])
    return forge(review, steps__0__gas_limit=limit, worst_cost=str(limit * price))


def step_in(file):
    """The first step of a review, or of a record's plan."""
    fields = json.loads(Path(file).read_text())
    return fields.get("plan", fields)["steps"][0]


def failing(run):
    """The checks that did not pass."""
    return {name: status for name, status in run.json["checks"].items() if status != "passed"}
