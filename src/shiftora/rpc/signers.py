"""Local signers. A key is held in memory by eth-account and goes nowhere else."""

from dataclasses import dataclass
from typing import Any

from eth_account import Account
from eth_account.signers.local import LocalAccount
from eth_utils.hexadecimal import encode_hex

from shiftora.errors import Refused
from shiftora.evidence.cost import FeeCap


@dataclass(frozen=True)
class Unsigned:
    chain_id: int
    nonce: int
    to: str | None
    calldata: bytes
    gas_limit: int
    fee_cap: FeeCap

    def fields(self) -> dict[str, Any]:
        """Under their JSON-RPC names, with numbers as integers."""
        cap = self.fee_cap
        price = (
            {"gasPrice": cap.max_fee_per_gas}
            if cap.legacy
            else {
                "maxFeePerGas": cap.max_fee_per_gas,
                "maxPriorityFeePerGas": cap.max_priority_fee_per_gas,
            }
        )
        return {
            "chainId": self.chain_id,
            "nonce": self.nonce,
            **({"to": self.to} if self.to else {}),
            "value": 0,
            "data": encode_hex(self.calldata),
            "gas": self.gas_limit,
            **price,
        }


class Signer:
    def __init__(self, key: bytes | str) -> None:
        self._account: LocalAccount = Account.from_key(key)
        self.address = str(self._account.address)

    def require_is(self, account: str, role: str) -> None:
        if self.address != account:
            raise Refused(f"wrong wallet: the signer is {self.address}, but {role} is {account}")

    def sign(self, transaction: Unsigned) -> bytes:
        return bytes(self._account.sign_transaction(transaction.fields()).raw_transaction)
