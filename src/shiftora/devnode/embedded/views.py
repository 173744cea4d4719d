"""Blocks, transactions, receipts and logs as JSON-RPC shows them."""

from typing import Any

import rlp
from eth.abc import SignedTransactionAPI
from eth_utils.hexadecimal import encode_hex

from shiftora.devnode.accounts import CHAIN_ID
from shiftora.devnode.embedded.blockchain import Block, Executed
from shiftora.devnode.embedded.faults import REVERTED, SIMULATION_HALTED

Json = dict[str, Any]


def word(value: int) -> str:
    return encode_hex(value.to_bytes(32))


def block(shown: Block, full: bool) -> Json:
    header: Any = shown.header  # py-evm's header interface leaves out the newer fields
    body = [mined.transaction for mined in shown.mined]
    envelopes = [signed.encode() if signed.type_id else signed for signed in body]
    return {
        "hash": encode_hex(header.hash),
        "parentHash": encode_hex(header.parent_hash),
        "sha3Uncles": encode_hex(header.uncles_hash),
        "miner": encode_hex(header.coinbase),
        "stateRoot": encode_hex(header.state_root),
        "transactionsRoot": encode_hex(header.transaction_root),
        "receiptsRoot": encode_hex(header.receipt_root),
        "logsBloom": encode_hex(header.bloom.to_bytes(256)),
        "difficulty": hex(header.difficulty),
        "number": hex(header.block_number),
        "gasLimit": hex(header.gas_limit),
        "gasUsed": hex(header.gas_used),
        "timestamp": hex(header.timestamp),
        "extraData": encode_hex(header.extra_data),
        "mixHash": encode_hex(header.mix_hash),
        "nonce": encode_hex(header.nonce),
        "baseFeePerGas": hex(header.base_fee_per_gas),
        "withdrawalsRoot": encode_hex(header.withdrawals_root),
        "blobGasUsed": hex(header.blob_gas_used),
        "excessBlobGas": hex(header.excess_blob_gas),
        "parentBeaconBlockRoot": encode_hex(header.parent_beacon_block_root),
        "requestsHash": encode_hex(header.requests_hash),
        "size": hex(len(rlp.encode([header, envelopes, [], []]))),
        "transactions": [
            transaction(mined) if full else encode_hex(mined.transaction.hash)
            for mined in shown.mined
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
        "hash": encode_hex(signed.hash),
        "chainId": hex(CHAIN_ID),
        "nonce": hex(signed.nonce),
        "gas": hex(signed.gas),
        "gasPrice": hex(mined.gas_price),
        "value": hex(signed.value),
        "input": encode_hex(signed.data),
        "r": hex(signed.r),
        "s": hex(signed.s),
    }


def receipt(mined: Executed) -> Json:
    return {
        **_position(mined),
        **_parties(mined.transaction),
        "transactionHash": encode_hex(mined.transaction.hash),
        "status": hex(mined.failure is None),
        "cumulativeGasUsed": hex(mined.receipt.gas_used),
        "gasUsed": hex(mined.receipt.gas_used),
        "effectiveGasPrice": hex(mined.gas_price),
        "contractAddress": encode_hex(mined.created) if mined.created else None,
        "logsBloom": encode_hex(mined.receipt.bloom.to_bytes(256)),
        "logs": logs(mined),
    }


def logs(mined: Executed) -> list[Json]:
    return [
        {
            **_position(mined),
            "address": encode_hex(log.address),
            "topics": [word(topic) for topic in log.topics],
            "data": encode_hex(log.data),
            "blockTimestamp": hex(mined.header.timestamp),
            "transactionHash": encode_hex(mined.transaction.hash),
            "logIndex": hex(index),
            "removed": False,
        }
        for index, log in enumerate(mined.receipt.logs)
    ]


def simulation(run: Executed) -> Json:
    """The block that would hold the call, with the call's own result."""
    call: Json = {
        "status": hex(run.failure is None),
        "returnData": encode_hex(run.output),
        "gasUsed": hex(run.receipt.gas_used),
        "logs": logs(run),
    }
    if run.failure:
        code = REVERTED if run.failure.code == REVERTED else SIMULATION_HALTED
        call["error"] = run.failure.as_json() | {"code": code}
    return {**block(Block(run.header, (run,)), full=False), "calls": [call]}


def _position(mined: Executed) -> Json:
    return {
        "blockHash": encode_hex(mined.header.hash),
        "blockNumber": hex(mined.header.block_number),
        "transactionIndex": "0x0",
    }


def _parties(signed: SignedTransactionAPI) -> Json:
    return {
        "type": hex(signed.type_id or 0),
        "from": encode_hex(signed.sender),
        "to": encode_hex(signed.to) if signed.to else None,
    }


def _typed_fields(signed: SignedTransactionAPI) -> Json:
    if not signed.type_id:
        return {"v": hex(35 + 2 * CHAIN_ID + signed.y_parity)}  # EIP-155
    fields: Json = {"v": hex(signed.y_parity), "yParity": hex(signed.y_parity)}
    fields["accessList"] = [
        {"address": encode_hex(address), "storageKeys": [word(slot) for slot in slots]}
        for address, slots in signed.access_list
    ]
    if signed.type_id >= 2:
        fields["maxFeePerGas"] = hex(signed.max_fee_per_gas)
        fields["maxPriorityFeePerGas"] = hex(signed.max_priority_fee_per_gas)
    if signed.type_id == 4:
        fields["authorizationList"] = [
            {
                "chainId": hex(authorization.chain_id),
                "address": encode_hex(authorization.address),
                "nonce": hex(authorization.nonce),
                "yParity": hex(authorization.y_parity),
                "r": hex(authorization.r),
                "s": hex(authorization.s),
            }
            for authorization in signed.authorization_list
        ]
    return fields
