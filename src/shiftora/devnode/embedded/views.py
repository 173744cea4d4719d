"""Blocks, transactions, receipts and logs as JSON-RPC shows them."""

from typing import Any

import rlp
from eth.abc import SignedTransactionAPI

from shiftora.devnode.accounts import CHAIN_ID
from shiftora.devnode.embedded.blockchain import Block, Executed

Json = dict[str, Any]


def data(value: bytes) -> str:
    return "0x" + value.hex()


def word(value: int) -> str:
    return data(value.to_bytes(32))


def block(shown: Block, full: bool) -> Json:
    header: Any = shown.header  # py-evm's header interface leaves out the newer fields
    body = [mined.transaction for mined in shown.mined]
    envelopes = [signed.encode() if signed.type_id else signed for signed in body]
    return {
        "hash": data(header.hash),
        "parentHash": data(header.parent_hash),
        "sha3Uncles": data(header.uncles_hash),
        "miner": data(header.coinbase),
        "stateRoot": data(header.state_root),
        "transactionsRoot": data(header.transaction_root),
        "receiptsRoot": data(header.receipt_root),
        "logsBloom": data(header.bloom.to_bytes(256)),
        "difficulty": hex(header.difficulty),
        "number": hex(header.block_number),
        "gasLimit": hex(header.gas_limit),
        "gasUsed": hex(header.gas_used),
        "timestamp": hex(header.timestamp),
        "extraData": data(header.extra_data),
        "mixHash": data(header.mix_hash),
        "nonce": data(header.nonce),
        "baseFeePerGas": hex(header.base_fee_per_gas),
        "withdrawalsRoot": data(header.withdrawals_root),
        "blobGasUsed": hex(header.blob_gas_used),
        "excessBlobGas": hex(header.excess_blob_gas),
        "parentBeaconBlockRoot": data(header.parent_beacon_block_root),
        "requestsHash": data(header.requests_hash),
        "size": hex(len(rlp.encode([header, envelopes, [], []]))),
        "transactions": [
            transaction(mined) if full else data(mined.transaction.hash) for mined in shown.mined
        ],
        "uncles": [],
        "withdrawals": [],
    }


def transaction(mined: Executed) -> Json:
    signed = mined.transaction
    return {
        **_position(mined),
        **_parties(signed),
        **_typed_fields(signed),
        "hash": data(signed.hash),
        "chainId": hex(CHAIN_ID),
        "nonce": hex(signed.nonce),
        "gas": hex(signed.gas),
        "gasPrice": hex(mined.gas_price),
        "value": hex(signed.value),
        "input": data(signed.data),
        "r": hex(signed.r),
        "s": hex(signed.s),
    }


def receipt(mined: Executed) -> Json:
    return {
        **_position(mined),
        **_parties(mined.transaction),
        "transactionHash": data(mined.transaction.hash),
        "status": hex(mined.succeeded),
        "cumulativeGasUsed": hex(mined.receipt.gas_used),
        "gasUsed": hex(mined.receipt.gas_used),
        "effectiveGasPrice": hex(mined.gas_price),
        "contractAddress": data(mined.created) if mined.created else None,
        "logsBloom": data(mined.receipt.bloom.to_bytes(256)),
        "logs": logs(mined),
    }


def logs(mined: Executed) -> list[Json]:
    return [
        {
            **_position(mined),
            "address": data(log.address),
            "topics": [word(topic) for topic in log.topics],
            "data": data(log.data),
            "blockTimestamp": hex(mined.header.timestamp),
            "transactionHash": data(mined.transaction.hash),
            "logIndex": hex(index),
            "removed": False,
        }
        for index, log in enumerate(mined.receipt.logs)
    ]


def _position(mined: Executed) -> Json:
    return {
        "blockHash": data(mined.header.hash),
        "blockNumber": hex(mined.header.block_number),
        "transactionIndex": "0x0",
    }


def _parties(signed: SignedTransactionAPI) -> Json:
    return {
        "type": hex(signed.type_id or 0),
        "from": data(signed.sender),
        "to": data(signed.to) if signed.to else None,
    }


def _typed_fields(signed: SignedTransactionAPI) -> Json:
    if not signed.type_id:
        return {"v": hex(35 + 2 * CHAIN_ID + signed.y_parity)}  # EIP-155
    fields: Json = {"v": hex(signed.y_parity), "yParity": hex(signed.y_parity)}
    fields["accessList"] = [
        {"address": data(address), "storageKeys": [word(slot) for slot in slots]}
        for address, slots in signed.access_list
    ]
    if signed.type_id >= 2:
        fields["maxFeePerGas"] = hex(signed.max_fee_per_gas)
        fields["maxPriorityFeePerGas"] = hex(signed.max_priority_fee_per_gas)
    if signed.type_id == 4:
        fields["authorizationList"] = [
            {
                "chainId": hex(authorization.chain_id),
                "address": data(authorization.address),
                "nonce": hex(authorization.nonce),
                "yParity": hex(authorization.y_parity),
                "r": hex(authorization.r),
                "s": hex(authorization.s),
            }
            for authorization in signed.authorization_list
        ]
    return fields
