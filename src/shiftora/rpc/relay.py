"""Reads of one block of a node, each made once, for a program that must not learn its URL."""

import json
import threading
from typing import Any

from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence.facts import Json, quantity
from shiftora.jsonrpc import error
from shiftora.rpc import calls
from shiftora.rpc.node import Call, Denied, Node, NodeError

_ACCOUNT_FIELDS = {"eth_getBalance": "balance", "eth_getTransactionCount": "nonce"}
_ACCOUNT_FIELDS |= {"eth_getCode": "code"}
_BY_TRANSACTION = ("eth_getTransactionReceipt", "eth_getTransactionByHash")
_NEWEST = ("latest", "pending", "safe", "finalized")
_EMPTY_SLOT = "0x" + "00" * 32
_BLOCK_HASHES, _HASHES_KEPT = "0x0000f90827f1c53a10cb7a02335b175320002935", 8_191  # EIP-2935


class Relay:
    def __init__(self, node: Node, chain_id: int, block: int, blocks_to_mine: int = 0) -> None:
        self._node, self.chain_id, self.block = node.reader(), chain_id, block
        self._blocks_to_mine = blocks_to_mine
        self._accounts: dict[tuple[str, int], Json] = {}
        self._results: dict[str, Any] = {}
        self._turn = threading.Lock()
        self._fault: ShiftoraError | None = None
        self.wanted_transactions: set[str] = set()
        """Only these are looked up. A fork would ask for each of its own until it is mined."""

    def assume_unused(self, address: str) -> None:
        """For an address that was made up, which no node need be asked about."""
        self._accounts[address.lower(), self.block] = {
            "balance": "0x0",
            "nonce": "0x0",
            "code": "0x",
        }

    def account(self, address: str) -> tuple[int, int, bytes]:
        """Its nonce, its balance and its code."""
        with self._turn:
            fields = self._account(address, hex(self.block))
        return (
            quantity(fields["nonce"]),
            quantity(fields["balance"]),
            bytes.fromhex(fields["code"][2:]),
        )

    def code(self, address: str) -> bytes:
        return self.account(address)[2]

    def storage(self, address: str, slot: int) -> int:
        with self._turn:
            return quantity(self._result("eth_getStorageAt", [address, hex(slot), hex(self.block)]))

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
        except ShiftoraError as fault:
            of_state = method in (*_ACCOUNT_FIELDS, "eth_getAccountInfo", "eth_getStorageAt")
            declined = isinstance(fault, NodeError) or type(fault) is Refused
            if of_state or isinstance(fault, Denied) or not declined:
                self._fault = self._fault or fault
            return error(fault.said if isinstance(fault, NodeError) else f"{method} is not served")

    def _result(self, method: str, params: list[Any]) -> Any:
        if method == "eth_chainId":
            return hex(self.chain_id)
        if method == "eth_blockNumber":
            return hex(self.block)
        if method == "eth_getAccountInfo":
            return self._account(*params)
        if method in _ACCOUNT_FIELDS:
            return self._account(*params)[_ACCOUNT_FIELDS[method]]
        if method == "eth_getStorageAt" and self._need_not_read(*params):
            return _EMPTY_SLOT
        if method == "eth_getBlockByNumber" and quantity(params[0]) > self.block:
            return None
        if method in _BY_TRANSACTION and params[0].lower() not in self.wanted_transactions:
            return None
        key = json.dumps([method, params])
        if key not in self._results:
            parse = _word if method == "eth_getStorageAt" else lambda result: result
            self._results[key] = self._node.ask(Call(method, tuple(params), parse))
        return self._results[key]

    def _need_not_read(self, address: str, slot: str, block: str) -> bool:
        if address.lower() == _BLOCK_HASHES:  # a fork reads a slot here only to overwrite it
            return (quantity(slot) - self.block) % _HASHES_KEPT < self._blocks_to_mine
        return bool(self._account(address, block)["code"] == "0x")

    def _account(self, address: str, block: str) -> Json:
        key = address.lower(), min(quantity(block), self.block)
        if key not in self._accounts:
            reads = calls.balance(*key), calls.nonce(*key), calls.code(*key)
            balance, nonce, code = self._node.batch(*reads)
            self._accounts[key] = {
                "balance": hex(balance),
                "nonce": hex(nonce),
                "code": f"0x{code.hex()}",
            }
        return self._accounts[key]


def _word(result: str) -> str:
    return f"0x{quantity(result):064x}"
