"""One message through the EVM: its gas rules, a dry run, an estimate and the real thing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

from eth.abc import ComputationAPI, SetCodeAuthorizationAPI, SignedTransactionAPI, StateAPI
from eth.exceptions import OutOfGas, Revert
from eth.vm.forks.prague.state import PragueTransactionExecutor
from eth_typing import Address

from shiftora.builds.reverts import built_in_reason
from shiftora.devnode.embedded.faults import REVERTED, NotAllowed, RpcError

AccessList = Sequence[tuple[Address, Sequence[int]]]

_BASE_GAS = 21_000
_MAX_INIT_CODE = 49_152  # EIP-3860
_STIPEND = 2_300


@dataclass(frozen=True)
class EvmCall:
    """A transaction less its signature, under the attribute names that py-evm's executor reads."""

    sender: Address
    to: Address
    """Empty to create a contract."""
    gas: int
    value: int
    data: bytes
    access_list: AccessList
    authorization_list: Sequence[SetCodeAuthorizationAPI]
    max_fee_per_gas: int = 0
    max_priority_fee_per_gas: int = 0
    any_code_size: bool = False
    """For the simulation of another chain, which has its own limit."""

    @property
    def type_id(self) -> int:
        return 4 if self.authorization_list else 2

    @property
    def intrinsic_gas(self) -> int:
        """Without the charge for init code, which py-evm takes during execution."""
        return (
            _BASE_GAS
            + 4 * self._tokens
            + (0 if self.to else 32_000)
            + sum(2_400 + 1_900 * len(slots) for _, slots in self.access_list)
            + 25_000 * len(self.authorization_list)
        )

    @property
    def floor_gas(self) -> int:
        """The least that a message with this calldata pays (EIP-7623)."""
        return _BASE_GAS + 10 * self._tokens

    @property
    def _tokens(self) -> int:
        return 4 * len(self.data) - 3 * self.data.count(0)


def apply(state: StateAPI, message: EvmCall) -> tuple[ComputationAPI, int]:
    """Run a message and settle its fees. Returns the computation and the gas paid for."""
    computation = _run(state, message)
    executor = PragueTransactionExecutor(state)
    executor.finalize_computation(cast(SignedTransactionAPI, message), computation)
    spent = message.gas - computation.get_gas_remaining()
    refund = executor.calculate_gas_refund(computation, spent)
    return computation, max(spent - refund, message.floor_gas)


def call(state: StateAPI, message: EvmCall) -> bytes:
    return _succeeded(_run(state, message)).output


def estimate(fresh_state: Callable[[], StateAPI], message: EvmCall) -> int:
    """The least gas limit that succeeds, or at most 1/64 more. Usually two runs find it."""

    def enough(gas: int) -> bool:
        return _run(fresh_state(), replace(message, gas=gas)).is_success

    spent = message.gas - _succeeded(_run(fresh_state(), message)).get_gas_remaining()
    low, high = max(spent, message.floor_gas), message.gas
    if enough(low):
        return low
    # A write or an inner call needs gas in hand that it does not spend: the stipend, and the 1/64
    # that a caller keeps back. Guess that much first.
    guess = min((low + _STIPEND) * 64 // 63, high)
    while high - low > low // 64:
        low, high = (low, guess) if enough(guess) else (guess, high)
        guess = min((low + high) // 2, 2 * low)
    return high


def _run(state: StateAPI, message: EvmCall) -> ComputationAPI:
    # py-evm's own validation needs a signature and misses the floor, so the checks are made here.
    _check_gas(message)
    balance = state.get_balance(message.sender)
    cost = message.gas * message.max_fee_per_gas + message.value
    if balance < cost:
        raise NotAllowed(f"insufficient funds for gas * price + value: have {balance}, want {cost}")
    executor, transaction = PragueTransactionExecutor(state), cast(SignedTransactionAPI, message)
    return executor.build_computation(executor.build_evm_message(transaction), transaction)


def _check_gas(message: EvmCall) -> None:
    init_code = 0 if message.to else len(message.data)
    if init_code > _MAX_INIT_CODE and not message.any_code_size:
        raise NotAllowed(f"max initcode size exceeded: {init_code} bytes, limit {_MAX_INIT_CODE}")
    intrinsic = message.intrinsic_gas + 2 * ((init_code + 31) // 32)
    if message.gas < intrinsic:
        raise NotAllowed(f"intrinsic gas too low: have {message.gas}, want {intrinsic}")
    if message.gas < message.floor_gas:
        raise NotAllowed(
            "insufficient gas for floor data gas cost: "
            f"have {message.gas}, want {message.floor_gas}"
        )


def _succeeded(computation: ComputationAPI) -> ComputationAPI:
    if error := failure(computation):
        raise error
    return computation


def failure(computation: ComputationAPI) -> RpcError | None:
    if computation.is_success:
        return None
    if isinstance(computation.error, Revert):
        words = filter(None, ["execution reverted", built_in_reason(computation.output)])
        return RpcError(REVERTED, ": ".join(words), computation.output)
    if isinstance(computation.error, OutOfGas):
        return NotAllowed(f"out of gas: {computation.error}")
    return NotAllowed(f"execution failed: {computation.error}")
