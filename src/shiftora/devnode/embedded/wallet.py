"""Signing for `eth_sendTransaction`, with the development keys."""

from typing import Any

from eth.vm.forks.prague.transactions import PragueTransactionBuilder
from eth_keys.datatypes import PrivateKey

from shiftora.devnode.accounts import CHAIN_ID, DEVELOPMENT_ACCOUNTS
from shiftora.devnode.embedded import execution, params
from shiftora.devnode.embedded.blockchain import Blockchain
from shiftora.devnode.embedded.faults import InvalidParams, NotAllowed

SUGGESTED_TIP = 10**9

_KEYS = {
    bytes.fromhex(account.address[2:]): bytes.fromhex(account.key[2:])
    for account in DEVELOPMENT_ACCOUNTS
}


def sign(blockchain: Blockchain, request: object) -> bytes:
    """A request as a raw transaction, with its nonce, gas and fees filled in where left open."""
    given, message = params.fields(request, "the transaction"), params.message(request)
    if message.sender not in _KEYS:
        raise NotAllowed("unknown account: from must be one of eth_accounts")
    header = blockchain.next_header()
    state = blockchain.state(header)

    def number(name: str, default: int) -> int:
        return params.quantity(given.get(name, default), name)

    kind = _kind(given)
    if "gas" not in given:
        given["gas"] = execution.estimate(lambda: blockchain.state(header), message)
    fields: dict[str, Any] = {
        "nonce": number("nonce", state.get_nonce(message.sender)),
        "gas": params.quantity(given["gas"], "gas"),
        "to": message.to,
        "value": message.value,
        "data": message.data,
    }
    if kind < 2:
        fields["gas_price"] = number("gasPrice", state.base_fee + SUGGESTED_TIP)
    else:
        tip = min(SUGGESTED_TIP, number("maxFeePerGas", SUGGESTED_TIP))
        fields["max_priority_fee_per_gas"] = tip = number("maxPriorityFeePerGas", tip)
        fields["max_fee_per_gas"] = number("maxFeePerGas", 2 * state.base_fee + tip)
    if number("chainId", CHAIN_ID) != CHAIN_ID:
        raise NotAllowed(f"invalid chain id: this chain is {CHAIN_ID}")
    if kind >= 1:
        fields |= {"chain_id": CHAIN_ID, "access_list": message.access_list}
    if kind == 4:
        fields["authorization_list"] = message.authorization_list
    unsigned = _BUILDERS[kind](**fields)
    raw: bytes = unsigned.as_signed_transaction(
        PrivateKey(_KEYS[message.sender]), CHAIN_ID
    ).encode()
    return raw


_BUILDERS: dict[int, Any] = {
    0: PragueTransactionBuilder.create_unsigned_transaction,
    1: PragueTransactionBuilder.new_unsigned_access_list_transaction,
    2: PragueTransactionBuilder.new_unsigned_dynamic_fee_transaction,
    4: PragueTransactionBuilder.new_unsigned_set_code_transaction,
}
_TYPES_WITH = {
    "gasPrice": {0, 1},
    "accessList": {1, 2, 4},
    "maxFeePerGas": {2, 4},
    "maxPriorityFeePerGas": {2, 4},
    "authorizationList": {4},
}


def _kind(given: dict[str, Any]) -> int:
    """The transaction type that has room for every field given."""
    kinds = [params.quantity(given["type"], "type")] if "type" in given else [2, 0, 1, 4]
    needs = [types for name, types in _TYPES_WITH.items() if given.get(name, []) != []]
    for kind in kinds:
        if kind in _BUILDERS and all(kind in types for types in needs):
            return kind
    raise InvalidParams("the type, fees and lists do not fit one transaction of type 0, 1, 2 or 4")
