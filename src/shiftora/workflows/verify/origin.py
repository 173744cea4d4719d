"""The `origin` check: which init code created a contract.

A constructor can log anything, write any storage, and then return genuine runtime code. So the
code at an address says little about its logs and its state until its init code is known too.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from eth_utils.hexadecimal import decode_hex

from shiftora.builds.build import Build
from shiftora.errors import ShiftoraError
from shiftora.evidence.checks import PASSED, Check, failed, not_checked
from shiftora.evidence.creation import FACTORY, create2_address, created_address
from shiftora.evidence.manifest import Deployed
from shiftora.rpc import calls
from shiftora.rpc.calls import Json
from shiftora.rpc.node import Call, Node

_LENGTH_WORD = re.compile(rb"(?=\0{30}(..))", re.DOTALL)
_INTEGRITY_HASH = re.compile(rb"(?<=^\x85\x58\x20).{32}", re.DOTALL)
"""Vyper's metadata is a CBOR list that opens with a hash of the sources, comments included."""


class Created(NamedTuple):
    block: int
    transaction: Json | None = None
    """None if the node shows the block in which the code appeared, but not what made it."""
    init_code: bytes | None = None

    @property
    def position(self) -> tuple[int, int]:
        """The block's number, and the transaction's index in it."""
        return self.block, int((self.transaction or {}).get("transactionIndex") or "0x0", 16)


def origin(
    node: Node, build: Build, address: str, head: int, hint: Deployed | None = None
) -> Check:
    """Whether the build's own init code created the contract. `hint` is the manifest's entry."""
    created = None if salted(build, address, hint) else find_creation(node, address, head, hint)
    return origin_of(created, build, address, hint)


def salted(build: Build, address: str, hint: Deployed | None) -> bool:
    """Whether the manifest's salt gives this address, which then proves the init code alone."""
    if hint is None or hint.salt is None:
        return False
    init_code = build.init_code + decode_hex(hint.encoded_arguments)
    return create2_address(decode_hex(hint.salt), init_code) == address


def origin_of(created: Created | None, build: Build, address: str, hint: Deployed | None) -> Check:
    if salted(build, address, hint):
        return PASSED
    if created is None or created.init_code is None:
        remedy = "an archive node with tracing" if hint else "an archive node, or --deployment,"
        return not_checked(f"the node does not show what created {address}; {remedy} may")
    arguments = decode_hex(hint.encoded_arguments) if hint else b""
    code = created.init_code
    if code.endswith(arguments) and is_init_code_of(build, code.removesuffix(arguments)):
        return PASSED
    return failed(
        f"{address} was not created by the init code of {build.name}, so other code may have "
        "written its storage and its logs"
    )


def is_init_code_of(build: Build, init_code: bytes) -> bool:
    """Exactly the build's, or the same but for metadata that cannot be run or read."""
    size = len(build.runtime_code).to_bytes(2, "big").hex()
    # This constructor refuses ether, copies the runtime code and returns it. Its one jump has a
    # fixed target inside itself, and both of its paths end there, so what follows is inert.
    constructor = f"346100165761{size}61001a6100003961{size}610000f35b5f80fd"
    program = bytes.fromhex(constructor) + build.runtime_code
    if not (build.init_code.startswith(program) and init_code.startswith(program)):
        return init_code == build.init_code
    ours, theirs = (
        _INTEGRITY_HASH.sub(b"", code.removeprefix(program))
        for code in (build.init_code, init_code)
    )
    return theirs in (ours, b"")


def find_creation(
    node: Node, address: str, head: int, hint: Deployed | None = None
) -> Created | None:
    """How a contract came to be, as far as the node can say. A hint only shortens the search."""
    if hint:
        with suppress(ShiftoraError):
            if created := _as_hinted(node, address, hint, head):
                return created
    try:
        first = hint.block if hint and _appeared_in(node, address, hint.block, head) else None
        block = _first_block_with_code(node, address, head) if first is None else first
    except ShiftoraError:
        return None
    with suppress(ShiftoraError):
        transactions = node.ask(calls.block(block))["transactions"]
        if created := _among(node, address, block, transactions):
            return created
        for transaction, trace in zip(transactions, node.ask(_traces(block)), strict=False):
            if (init_code := _traced(trace, address.lower())) is not None:
                return Created(block, transaction, init_code)
    return Created(block)


def init_code_in(transaction: Json, address: str) -> bytes | None:
    """The init code that a transaction holds for an address, which the address itself proves."""
    return next((code for at, code in creations_in(transaction) if at == address.lower()), None)


def creations_in(transaction: Json) -> Iterator[tuple[str, bytes]]:
    """Each address that a transaction may be creating, in lower case, with its init code."""
    data = decode_hex(transaction["input"])
    if transaction["to"] is None:
        nonce = int(transaction["nonce"], 16)
        yield created_address(transaction["from"], nonce).lower(), data
    # A Safe or a smart account carries its call to the factory as bytes behind their length.
    lengths = ((at.start() + 32, int.from_bytes(at[1])) for at in _LENGTH_WORD.finditer(data))
    inner = (data[start : start + size] for start, size in lengths if start + size <= len(data))
    for call in [data] if transaction["to"] == FACTORY.lower() else inner:
        if len(call) > 32:
            yield create2_address(call[:32], call[32:]).lower(), call[32:]


def _as_hinted(node: Node, address: str, hint: Deployed, head: int) -> Created | None:
    """This needs no old state, which most nodes drop."""
    if hint.block > head:
        return None
    transactions = node.ask(calls.block(hint.block))["transactions"]
    transactions.sort(key=lambda transaction: transaction["hash"] != hint.transaction_hash)
    created = _among(node, address, hint.block, transactions)
    if created and created.transaction and created.transaction["to"] not in (None, FACTORY.lower()):
        # A wrapper may have carried the call in vain, before or after the one that worked.
        with suppress(ShiftoraError):
            return created if _appeared_in(node, address, hint.block, head) else None
    return created


def _among(node: Node, address: str, block: int, transactions: list[Json]) -> Created | None:
    for transaction in transactions:
        if (init_code := init_code_in(transaction, address)) is not None:
            receipt = node.ask(calls.receipt(transaction["hash"]).optional())
            if receipt is None or receipt["status"] == "0x1":
                return Created(block, transaction, init_code)
    return None


def _appeared_in(node: Node, address: str, block: int, head: int) -> bool:
    if not 0 < block <= head:
        return False
    before, after = node.batch(calls.code(address, block - 1), calls.code(address, block))
    return bool(after and not before)


def _first_block_with_code(node: Node, address: str, head: int) -> int:
    """Back from the head in growing steps, so that a young contract needs only recent state."""
    without, has, step = -1, head, 1
    while has - without > 1:
        probe = max(has - step, 0) if without < 0 else (without + has) // 2
        if node.ask(calls.code(address, probe)):
            has, step = probe, 2 * step
        else:
            without = probe
    return has


def _traces(block: int) -> Call[list[Json]]:
    params = hex(block), {"tracer": "callTracer"}
    return Call("debug_traceBlockByNumber", params, lambda all_: [each["result"] for each in all_])


def _traced(trace: Any, address: str) -> bytes | None:
    """A creation that a failed call rolled back left the address free for another."""
    frames = [trace]
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        while frames:
            if not (frame := frames.pop()).get("error"):
                if frame["type"].startswith("CREATE") and frame["to"].lower() == address:
                    return decode_hex(frame["input"])
                frames += frame.get("calls") or []
    return None
