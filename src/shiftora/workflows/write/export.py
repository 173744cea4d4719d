"""Unsigned transactions in the forms that other signers read."""

import json
from typing import Any

from eth_utils.hexadecimal import encode_hex

from shiftora.errors import Refused
from shiftora.evidence.document import hash_of
from shiftora.rpc.signers import Unsigned


def as_requests(sender: str, transactions: list[Unsigned]) -> dict[str, Any]:
    if len({each.nonce for each in transactions}) < len(transactions):
        raise Refused("two of these have one nonce, so only one can be mined; export one at a time")
    return {
        "transactions": [each.request(sender) for each in transactions],
        "signing_hashes": [each.signing_hash for each in transactions],
    }


def as_safe_batch(
    safe: str, transactions: list[Unsigned], about: str, now: float
) -> dict[str, Any]:
    """A file for Safe's Transaction Builder. The Safe makes the calls, so nonces and fees go."""
    if any(each.to is None for each in transactions):
        raise Refused("a Safe makes calls, not plain creations; make a preview with --salt")
    meta = {"name": None, "description": about, "createdFromSafeAddress": safe}
    batch = {
        "version": "1.0",
        "chainId": str(transactions[0].chain_id),
        "createdAt": int(now * 1000),
        "meta": meta,
        "transactions": [
            {"to": each.to, "value": "0", "data": encode_hex(each.calldata)}
            for each in transactions
        ],
    }
    return batch | {"meta": meta | {"name": "Shiftora", "checksum": safe_checksum(batch)}}


def safe_checksum(batch: dict[str, Any]) -> str:
    """The Transaction Builder warns of a file without this. It is taken while `name` is null."""
    return hash_of(_flattened(batch).encode())


def _flattened(value: Any) -> str:
    """JSON, except that an object is its list of sorted keys, then each value and a comma."""
    if isinstance(value, dict):
        keys = sorted(value)
        return "{" + _flattened(keys) + "".join(_flattened(value[key]) + "," for key in keys) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_flattened, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
