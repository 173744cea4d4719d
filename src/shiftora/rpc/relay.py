"""Reads of one block of a node, each made once, for a program that must not learn its URL."""

import json
import threading
from collections.abc import Callable, Iterable
from typing import Any

from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence.facts import Json, quantity
from shiftora.jsonrpc import INTERNAL_ERROR, METHOD_NOT_FOUND, error
from shiftora.rpc import calls
from shiftora.rpc.node import Call, Denied, Node, NodeError, Pruned

_ACCOUNT_FIELDS = {"eth_getBalance": "balance", "eth_getTransactionCount": "nonce"}
_ACCOUNT_FIELDS |= {"eth_getCode": "code"}
_OF_STATE = (*_ACCOUNT_FIELDS, "eth_getAccountInfo", "eth_getStorageAt")
_BY_TRANSACTION = ("eth_getTransactionReceipt", "eth_getTransactionByHash")
_NEWEST = ("latest", "pending", "safe", "finalized")
_EMPTY_SLOT = "0x" + "00" * 32
_HASH_LENGTH = 66
_SLOTS_A_BATCH = 50
_BLOCK_HASHES, _HASHES_KEPT = "0x0000f90827f1c53a10cb7a02335b175320002935", 8_191  # EIP-2935
_FEWEST_STATES_KEPT = 16
"""A node that lacks the state of a younger block than this is lagging, and has not dropped it."""


class Relay:
    def __init__(
        self, node: Node, chain_id: int, block: int, blocks_to_mine: int = 0, may_move: bool = False
    ) -> None:
        """With `may_move`, state that the node has dropped is read from its newest block."""
        self._node, self.chain_id, self.block = node.reader(), chain_id, block
        self._blocks_to_mine, self._may_move = blocks_to_mine, may_move
        self.state_block = block
        """Where the state of `block` is read by now."""
        self._numbers_by_hash: dict[str, int] = {}
        self._slots: dict[tuple[str, int, int], str] = {}
        self._accounts: dict[tuple[str, int], Json] = {}
        self._results: dict[str, Any] = {}
        self._turn = threading.Lock()
        self._fault: ShiftoraError | None = None
        self.wanted_transactions: set[str] = set()
        """Only these are looked up. A fork would ask for each of its own until it is mined."""

    def assume_unused(self, address: str) -> None:
        """For an address that was made up, which no node need be asked about."""
        self._accounts[address.lower(), self.block] = _account_json(0, 0, b"")

    def account(self, address: str) -> tuple[int, int, bytes]:
        """Its nonce, its balance and its code."""
        with self._turn:
            fields = self._account(address, self.block)
        return (
            quantity(fields["nonce"]),
            quantity(fields["balance"]),
            bytes.fromhex(fields["code"][2:]),
        )

    def code(self, address: str) -> bytes:
        return self.account(address)[2]

    def storage(self, address: str, slot: int) -> int:
        with self._turn:
            return quantity(self._slot(address, slot, self.block))

    def read_ahead(self, slots: Iterable[tuple[str, int]]) -> None:
        """A simulator asks for one slot at a time, so those that it will need come in batches."""
        with self._turn:
            keys = dict.fromkeys((address.lower(), slot, self.block) for address, slot in slots)
            new = [key for key in keys if not (key in self._slots or self._need_not_read(*key))]
            for start in range(0, len(new), _SLOTS_A_BATCH):
                self._read_slots(new[start : start + _SLOTS_A_BATCH])

    def block_hash(self, number: int) -> bytes:
        return bytes.fromhex(self._node.ask(calls.block_hash(number))[2:])

    def require_no_fault(self) -> None:
        """A fork may hide a read that failed, or word it as a revert."""
        fault, self._fault = self._fault, None
        if fault:
            raise fault

    def answer(self, method: str, params: list[Any]) -> Json:
        params = [hex(self.block) if each in _NEWEST else each for each in params]
        try:
            with self._turn:
                return {"result": self._result(method, params)}
        except (TypeError, ValueError, LookupError, AttributeError):
            self._fault = self._fault or Refused(
                f"anvil asked for {method} in a way that Shiftora does not know; "
                "Shiftora is tested with anvil 1.7"
            )
            return error(f"{method} is not understood", INTERNAL_ERROR)
        except ShiftoraError as fault:
            if type(fault) is Refused:  # it is not a read
                return error(f"{method} is not served", METHOD_NOT_FOUND)
            if method in _OF_STATE or isinstance(fault, Denied) or not isinstance(fault, NodeError):
                self._fault = self._fault or fault
            return error(
                fault.said if isinstance(fault, NodeError) else "no answer", INTERNAL_ERROR
            )

    def _result(self, method: str, params: list[Any]) -> Any:
        if method == "eth_chainId":
            return hex(self.chain_id)
        if method == "eth_blockNumber":
            return hex(self.block)
        if method == "eth_getStorageAt":
            return self._slot(params[0], quantity(params[1]), self._number_of(params[2]))
        if method in _OF_STATE:
            account = self._account(params[0], self._number_of(params[1]))
            return account[_ACCOUNT_FIELDS[method]] if method in _ACCOUNT_FIELDS else account
        if method == "eth_getBlockByNumber" and self._number_of(params[0]) > self.block:
            return None
        if method in _BY_TRANSACTION and params[0].lower() not in self.wanted_transactions:
            return None
        key = json.dumps([method, params])
        if key not in self._results:
            result = self._results[key] = self._node.ask(Call(method, tuple(params), lambda it: it))
            if result and method in ("eth_getBlockByNumber", "eth_getBlockByHash"):
                self._numbers_by_hash[result["hash"].lower()] = quantity(result["number"])
        return self._results[key]

    def _number_of(self, block: str | Json) -> int:
        """From Foundry 1.8, a fork names its block by hash: bare, or in an object of EIP-1898."""
        name = block if isinstance(block, str) else block.get("blockHash") or block["blockNumber"]
        if name in _NEWEST:
            return self.block
        if len(name) < _HASH_LENGTH:
            return 0 if name == "earliest" else quantity(name)
        known = name.lower() in self._numbers_by_hash
        if not (known or self._result("eth_getBlockByHash", [name, False])):
            raise NodeError("eth_getBlockByHash", f"it has no block {name}")
        return self._numbers_by_hash[name.lower()]

    def _slot(self, address: str, slot: int, block: int) -> str:
        key = address.lower(), slot, min(block, self.block)
        if key not in self._slots:
            if self._need_not_read(*key):
                return _EMPTY_SLOT
            self._read_slots([key])
        return self._slots[key]

    def _read_slots(self, keys: list[tuple[str, int, int]]) -> None:
        """They are all of one block."""

        def reads(block: int) -> list[Call[Any]]:
            asked = ((address, hex(slot), hex(block)) for address, slot, _ in keys)
            return [Call("eth_getStorageAt", params, _word) for params in asked]

        self._slots.update(zip(keys, self._read_state(keys[0][2], reads), strict=True))

    def _need_not_read(self, address: str, slot: int, block: int) -> bool:
        if address == _BLOCK_HASHES:  # a fork reads a slot here only to overwrite it
            return (slot - self.block) % _HASHES_KEPT < self._blocks_to_mine
        return bool(self._account(address, block)["code"] == "0x")

    def _account(self, address: str, block: int) -> Json:
        key = address.lower(), min(block, self.block)
        if key not in self._accounts:
            reads = calls.balance, calls.nonce, calls.code
            answers = self._read_state(key[1], lambda at: [read(key[0], at) for read in reads])
            self._accounts[key] = _account_json(*answers)
        return self._accounts[key]

    def _read_state(self, block: int, reads: Callable[[int], list[Call[Any]]]) -> list[Any]:
        if block != self.block:
            return self._node.batch(*reads(block))
        try:
            return self._node.batch(*reads(self.state_block))
        except ShiftoraError:
            first = reads(self.state_block)[0]
            if (head := self._head_if_dropped(first)) is None:
                raise
        if not self._may_move:
            said = f"it no longer has the state of block {block}, as it is now at block {head}"
            raise Pruned(first.method, said)
        self.state_block = head
        return self._node.batch(*reads(head))

    def _head_if_dropped(self, read: Call[Any]) -> int | None:
        """The node's newest block, if the node is well but turns down a read of older state."""
        try:
            if self._node.ask(read.if_kept(), retry=False) is not None:
                return None
            head = self._node.ask(calls.head(), retry=False).number
        except ShiftoraError:
            return None
        return head if head - self.state_block >= _FEWEST_STATES_KEPT else None


def _account_json(balance: int, nonce: int, code: bytes) -> Json:
    return {"balance": hex(balance), "nonce": hex(nonce), "code": f"0x{code.hex()}"}


def _word(result: str) -> str:
    return f"0x{quantity(result):064x}"
