"""What a sender needs to know about a chain, with every read pinned to one block."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

from shiftora import retries
from shiftora.errors import Refused
from shiftora.evidence.cost import FeeCap, RollupFees, require_fee
from shiftora.evidence.creation import is_contract
from shiftora.evidence.facts import quantity
from shiftora.evidence.plan import Step
from shiftora.rpc import calls, fees
from shiftora.rpc.node import Call, Node
from shiftora.rpc.relay import Relay

CATCH_UP_PAUSES = (0.25, 0.5, 1.0)


class Quote(NamedTuple):
    estimate: int
    gas_limit: int
    rollup_fees: RollupFees | None


@dataclass(frozen=True)
class Snapshot:
    node: Node
    account: str
    chain_id: int
    head: calls.Head
    nonce: int
    """The nonce of the wallet's next transaction."""
    unmined: int
    balance: int
    market: fees.Market
    is_contract: bool
    """Whether the account has no key, as a Safe has none."""
    _answers: dict[str, Any] = field(default_factory=dict)

    def read(self, *asked: Call[Any]) -> list[Any]:
        """The answers to calls that name a block. Each is asked once, and the new ones together."""
        new = {_key(call): call for call in asked if _key(call) not in self._answers}
        self._answers.update(zip(new, self.node.batch(*new.values()), strict=True))
        return [self._answers[_key(call)] for call in asked]

    def code(self, address: str) -> bytes:
        return bytes(*self.read(calls.code(address, self.head.number)))

    @cached_property
    def relay(self) -> Relay:
        """Shared by every simulation from this block, so that nothing is read twice."""
        return Relay(self.node, self.chain_id, self.head.number)

    def quote(self, step: Step, gas_limit: int | None = None, estimate: int | None = None) -> Quote:
        """Price a step in one round trip. The gas limit and the estimate are found if not given."""
        block = self.head.number
        oracle = fees.oracle_calls(self.market.oracle, step, block)
        asked = [] if estimate else [calls.estimate(self.account, step, block).optional()]
        answers = self.node.batch(*oracle, *asked)
        estimate = estimate or answers.pop()
        if estimate is None:
            # Some nodes take no block here, and Hardhat stops at the cap unless offered more.
            offered = gas_limit if (gas_limit or 0) > fees.TRANSACTION_GAS_CAP else None
            request = calls.message(self.account, step, offered)
            estimate = self.node.ask(Call("eth_estimateGas", (request,), quantity))
        gas_limit = gas_limit or self.limit_for(estimate)
        return Quote(estimate, gas_limit, fees.rollup_fees(answers, gas_limit))

    def fee_cap(
        self, steps: Sequence[Step], choice: fees.FeeChoice, warn: Callable[[str], None]
    ) -> FeeCap:
        market = self.market_for(steps)
        cap = market.cap(choice)
        require_fee(market.going_rate, cap, "raise --max-fee")
        for warning in market.warnings(cap, choice):
            warn(warning)
        return cap

    def market_for(self, steps: Sequence[Step]) -> fees.Market:
        """The market, with a tip that is enough for each step that the node can price."""
        priced = steps if self.chain_id in fees.LINEA_CHAIN_IDS else ()
        tips = self.node.batch(*(calls.linea_tip(self.account, each).optional() for each in priced))
        return replace(self.market, tip=max([self.market.tip, *filter(None, tips)]))

    def limit_for(self, estimate: int) -> int:
        return max(estimate, min(fees.gas_limit(estimate), self.head.gas_limit))


def _key(call: Call[Any]) -> str:
    return repr((call.method, call.params, call.required))


def require_chain(node: Node, actual: int, expected: int | None) -> None:
    if expected not in (None, actual):
        raise Refused(f"wrong chain: the node at {node.host} is on chain {actual}, not {expected}")


def pin(node: Node, chain_id: int, not_before: int = 0) -> int:
    """The block for a set of reads, once the node is known to be on the right chain."""
    actual, head = node.batch(calls.chain_id(), calls.head())
    require_chain(node, actual, chain_id)
    return int((head if head.number >= not_before else node.ask(calls.head(not_before))).number)


def take(
    node: Node,
    account: str,
    reads: Callable[[int], Sequence[Call[Any]]],
    chain_id: int | None,
    not_before: int = 0,
    least_nonce: int = 0,
) -> Snapshot:
    """Two round trips, repeated for a moment while the node seems to be behind the wallet.

    `reads` share the second, and `Snapshot.read` then has their answers.
    """
    return retries.poll(
        lambda: _take(node, account, reads, chain_id, not_before),
        lambda found: found.nonce < least_nonce or bool(found.unmined),
        pauses=CATCH_UP_PAUSES,
    )


def _take(
    node: Node,
    account: str,
    reads: Callable[[int], Sequence[Call[Any]]],
    chain_id: int | None,
    not_before: int,
) -> Snapshot:
    actual, head, pending, gas_price, tip = node.batch(
        calls.chain_id(),
        calls.head(),
        calls.nonce(account, None),
        calls.gas_price(),
        calls.priority_fee().optional(),
    )
    require_chain(node, actual, chain_id)
    if head.number < not_before:
        head = node.ask(calls.head(not_before))
    asked = reads(head.number)
    mined, balance, code, next_base_fee, *answers = node.batch(
        calls.nonce(account, head.number),
        calls.balance(account, head.number),
        calls.code(account, head.number),
        calls.next_base_fee(head.number).optional(),
        *(calls.code(oracle, head.number) for oracle in fees.ORACLES),
        *asked,
    )
    deployed, answers = answers[: len(fees.ORACLES)], answers[len(fees.ORACLES) :]
    oracle = next(compress(fees.ORACLES, deployed), None)
    base_fees = [] if head.base_fee is None else [head.base_fee, next_base_fee or head.base_fee]
    tip = fees.going_tip(gas_price, tip, base_fees)
    market = fees.Market(max(base_fees, default=None), gas_price, tip, oracle)
    nonce = max(mined, pending)
    wallet = nonce, nonce - mined, balance
    read = dict(zip(map(_key, asked), answers, strict=True))
    return Snapshot(node, account, actual, head, *wallet, market, is_contract(code), read)
