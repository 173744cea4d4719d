"""Pricing: the gas limit, the fee cap, and what an OP-stack chain charges beside gas."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import rlp
from eth_abi import abi
from eth_hash.auto import keccak
from eth_utils.hexadecimal import decode_hex

from shiftora.evidence.cost import FeeCap, RollupFees
from shiftora.rpc import calls
from shiftora.rpc.node import Call

ORACLE = "0x420000000000000000000000000000000000000F"

_SAMPLE_GAS = 1_000_000


class FeeChoice(NamedTuple):
    """What the user asked for, in wei; None leaves it to the market."""

    max_fee: int | None = None


@dataclass(frozen=True)
class Market:
    base_fee: int | None
    """The higher of this block's and the next one's; None on a chain without EIP-1559."""
    gas_price: int
    tip: int | None
    op_stack: bool

    @property
    def going_rate(self) -> int:
        """What a fee cap has to reach."""
        return self.gas_price if self.base_fee is None else self.base_fee

    def cap(self, choice: FeeChoice) -> FeeCap:
        """Twice the base fee outlasts five full blocks. A legacy price is paid in full."""
        max_fee = choice.max_fee
        if self.base_fee is None:
            price = self.gas_price * 11 // 10 if max_fee is None else max_fee
            return FeeCap(max_fee_per_gas=price, max_priority_fee_per_gas=None)
        tip = max(self.gas_price - self.base_fee, 0) if self.tip is None else self.tip
        most = 2 * self.base_fee + tip if max_fee is None else max_fee
        return FeeCap(max_fee_per_gas=most, max_priority_fee_per_gas=min(tip, most))


def gas_limit(estimate: int) -> int:
    return estimate * 6 // 5


def oracle_calls(to: str | None, calldata: bytes, block: int) -> list[Call[Any]]:
    """The reads for `rollup_fees`. They need no gas estimate, so they share its round trip."""
    # The oracle prices an unsigned transaction by its size. These stand in for chain id, nonce,
    # both fees and gas limit: as long as real ones get, and as hard to compress.
    numbers = [keccak(bytes([n]))[:6] for n in range(5)]
    unsigned = b"\x02" + rlp.encode([*numbers, decode_hex(to or "0x"), b"", calldata, []])
    return [
        _oracle("getL1Fee", "bytes", unsigned, block),
        _oracle("getOperatorFee", "uint256", 0, block).optional(),
        _oracle("getOperatorFee", "uint256", _SAMPLE_GAS, block).optional(),
    ]


def rollup_fees(answers: list[bytes | None], limit: int) -> RollupFees | None:
    """The operator fee is linear in gas, and an oracle older than Isthmus has none."""
    if not answers or not answers[0]:
        return None
    l1_fee, constant, sample = (int.from_bytes((answer or b"")[:32]) for answer in answers)
    operator_fee = constant + max(sample - constant, 0) * limit // _SAMPLE_GAS
    return RollupFees(l1_data_fee=l1_fee, operator_fee=operator_fee)


def _oracle(function: str, type_: str, argument: object, block: int) -> Call[bytes]:
    selector = keccak(f"{function}({type_})".encode())[:4]
    return calls.read(ORACLE, selector + abi.encode([type_], [argument]), block)
