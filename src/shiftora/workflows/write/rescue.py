"""A way out for a transaction that is stuck: the same call at a higher fee, or none at all."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from eth_utils.hexadecimal import decode_hex

from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.cost import FeeCap
from shiftora.evidence.verdict import Finding
from shiftora.rpc import calls, snapshot
from shiftora.rpc.fees import FeeChoice, Market
from shiftora.rpc.flight import Mined, follow
from shiftora.rpc.node import Node, NodeError
from shiftora.rpc.signers import Presigned, Unsigned
from shiftora.workflows.verify.outcome import Outcome
from shiftora.workflows.write.journal import Entry, Journal
from shiftora.workflows.write.sender import Deliver, Sender

_TRANSFER_GAS = 21_000


@dataclass(frozen=True)
class Replacement:
    """Another version of a journal's transaction, to be approved."""

    entry: Entry
    old: Unsigned
    new: Unsigned
    worst_cost: int
    warnings: list[str]

    @property
    def cancels(self) -> bool:
        return self.new.to == self.entry.flight.sender and not self.new.calldata


def rescue(
    sender: Sender,
    cancel: bool,
    fees: FeeChoice,
    approve: Callable[[Replacement], None],
    deliver: Deliver,
) -> Outcome:
    """Replace the wallet's pending transaction, and follow its nonce to whichever is mined."""
    node, signer = sender.node, sender.signer
    if isinstance(signer, Presigned):  # the fees are the signer's choice, and are checked as such
        cap = next(iter(signer.transactions)).fee_cap
        fees = FeeChoice(cap.max_fee_per_gas, cap.max_priority_fee_per_gas)
    with sender.journal(node.ask(calls.chain_id())) as held:
        planned = plan(node, held, signer.address, cancel, fees)
        if isinstance(signer, Presigned):
            signer.require_exactly([planned.new])
        approve(planned)
        sender.replace(held, planned.entry, planned.new)
        if planned.entry.review:
            return sender.settle(held, planned.entry, deliver)
        return _settle_deployment(sender, held, planned.entry, deliver)


def plan(node: Node, held: Journal, account: str, cancel: bool, fees: FeeChoice) -> Replacement:
    seen = snapshot.take(node.reader(), account, lambda _: [], chain_id=None)
    waiting = [each for each in held.entries if each.flight.nonce >= seen.nonce - seen.unmined]
    entry = min((each for each in waiting if each.flight.newest), key=_nonce, default=None)
    if entry is None or entry.flight.newest is None:
        mined = "; its last one is mined, and the command that sent it gives the verdict"
        raise Refused(
            f"the journal has no pending transaction of {account}"
            + (mined if len(waiting) < len(held.entries) else "")
        )
    old = Unsigned.inside(decode_hex(entry.flight.newest))
    new = replace(old, fee_cap=outbid(old.fee_cap, seen.market, fees))
    cost.require_fee(seen.market.going_rate, new.fee_cap, "raise --max-fee")
    if cancel:
        new = replace(new, to=account, calldata=b"")
    try:
        quote = seen.quote(new.to, new.calldata, None if cancel else new.gas_limit)
        plain_transfer = quote.estimate == _TRANSFER_GAS
        new = replace(new, gas_limit=_TRANSFER_GAS if plain_transfer else quote.gas_limit)
        rollup = quote.rollup_fees
    except NodeError as error:
        if not cancel:
            raise Refused(
                f"the call would now fail ({error.said}); `shiftora cancel` frees the nonce"
            ) from None
        rollup = None  # A delegated wallet's code may revert, which takes the nonce just as well.
    worst = cost.worst_cost(new.gas_limit, new.fee_cap, rollup)
    cost.require_funds(account, seen.balance, worst)
    return Replacement(entry, old, new, worst, seen.market.warnings(new.fee_cap, fees))


def outbid(old: FeeCap, market: Market, fees: FeeChoice) -> FeeCap:
    """Today's fees, but enough for a replacement.

    geth, reth, Besu and Nethermind want the cap and the tip each a tenth higher. What the user
    does not choose rises by an eighth, which leaves room for rounding.
    """

    def raised(name: str, was: int, chosen: int | None, going: int) -> int:
        least = max(-(-was * 11 // 10), was + 1)
        if chosen is not None and chosen < least:
            raise Refused(
                f"a node takes a replacement only if {name} is at least {cost.gwei(least)}"
            )
        return max(going, was * 9 // 8 + 1) if chosen is None else chosen

    market.cap(fees)  # refuses an amount that was given in wei by mistake
    tip = old.max_priority_fee_per_gas
    if tip is not None:
        tip = raised("--tip", tip, fees.tip, market.tip)
    going = market.cap(FeeChoice(tip=tip)).max_fee_per_gas
    most = raised("--max-fee", old.max_fee_per_gas, fees.max_fee, going)
    if fees.tip is not None and fees.tip > most:
        raise Refused(f"--tip is above the fee cap of {cost.gwei(most)}; raise --max-fee")
    return FeeCap(max_fee_per_gas=most, max_priority_fee_per_gas=tip and min(tip, most))


def _settle_deployment(sender: Sender, held: Journal, entry: Entry, deliver: Deliver) -> Outcome:
    """A mined creation stays in the journal, for `deploy` to check and put in the manifest."""
    flight = entry.flight.model_copy()
    found = follow(sender.node, flight, sender.wait)
    if not isinstance(found, Mined):
        outcome = Outcome(found, flight.newest_hash)
    elif found.transaction["hash"] not in flight.hashes or found.transaction["input"] == "0x":
        finding = Finding("replaced", "another transaction took the nonce of the creation")
        return sender.close(held, entry, Outcome(finding, found.transaction["hash"]), deliver)
    elif found.receipt["status"] != "0x1":
        outcome = Outcome(Finding("reverted", "the creation reverted"), found.transaction["hash"])
    else:
        reason = "the creation is mined as signed; run `shiftora deploy` again to check its code"
        outcome = Outcome(Finding("matched", reason), found.transaction["hash"])
    deliver(outcome)
    return outcome


def _nonce(entry: Entry) -> int:
    return entry.flight.nonce
