"""A way out for a transaction that is stuck: the same call at a higher fee, or none at all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from eth_utils.hexadecimal import decode_hex

from shiftora import files
from shiftora.errors import Refused
from shiftora.evidence import cost
from shiftora.evidence.cost import FeeCap
from shiftora.evidence.plan import Step
from shiftora.rpc import calls
from shiftora.rpc import snapshot as snapshots
from shiftora.rpc.fees import FeeChoice, Market
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node, NodeError
from shiftora.rpc.signers import Unsigned
from shiftora.rpc.snapshot import Quote, Snapshot
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.predict.recheck import require_affordable
from shiftora.workflows.rulebook import directory_of
from shiftora.workflows.send.journal import Journal, JournalEntry, open_journal
from shiftora.workflows.send.runner import Deliver, Runner
from shiftora.workflows.store.contracts import Contracts

_TRANSFER_GAS = 21_000
_MADE = ("matched", "not checked")
_RUN_DEPLOY = "run `shiftora deploy` again to add it to the manifest and go on"


@dataclass(frozen=True)
class Replacement:
    """Another version of a journal's transaction, to be approved."""

    entry: JournalEntry
    cancels: bool
    old: Unsigned
    new: Unsigned
    worst_cost: int
    warnings: list[str]

    @property
    def title(self) -> str:
        plan = self.entry.plan
        return directory_of(plan, Contracts()).title(plan.steps[0])


def replace_pending(
    runner: Runner,
    cancel: bool,
    fees: FeeChoice,
    approve: Callable[[Replacement], None],
    deliver: Deliver,
    out: Path | None = None,
) -> Outcome:
    """Replace the wallet's pending transaction, and follow its nonce to whichever is mined."""
    node, signer = runner.node, runner.signer
    for signed in signer.signed_already[:1]:  # then the fees are the signer's choice
        fees = FeeChoice(signed.fee_cap.max_fee_per_gas, signed.fee_cap.max_priority_fee_per_gas)
    with runner.journal(node.ask(calls.chain_id())) as journal:
        planned = _plan_replacement(node, journal, signer.address, cancel, fees)
        signer.require_exactly([planned.new])
        approve(planned)

        def delivery(outcome: Outcome) -> None:
            if planned.entry.plan.preview_digest and outcome.finding.verdict in _MADE:
                reason = f"{outcome.finding.reason}; {_RUN_DEPLOY}"
                outcome = replace(outcome, finding=outcome.finding._replace(reason=reason))
            deliver(outcome.saved(out, runner.say))

        return runner.send_version(journal, planned.entry, planned.new, delivery)


def unsigned_replacement(
    node: Node, account: str, cancel: bool, fees: FeeChoice, wait: Wait
) -> Replacement:
    """For a wallet that signs elsewhere."""
    chain_id = node.ask(calls.chain_id())
    with open_journal(files.home(), node, chain_id, account, wait.timeout) as journal:
        return _plan_replacement(node, journal, account, cancel, fees)


def _plan_replacement(
    node: Node, journal: Journal, account: str, cancel: bool, fees: FeeChoice
) -> Replacement:
    snapshot = snapshots.take(node.reader(), account, lambda _: [], chain_id=None)
    entry = _pending_entry(journal, snapshot)
    old = Unsigned.from_signed(decode_hex(str(entry.flight.newest)))
    step = Step(account, 0, b"") if cancel else old.step
    market = snapshot.market_for([step])
    cap = outbid(old.fee_cap, market, fees)
    cost.require_fee(market.going_rate, cap, "raise --max-fee")
    try:
        quote = snapshot.quote(step, None if cancel else old.gas_limit)
        if quote.estimate == _TRANSFER_GAS and cancel:
            quote = quote._replace(gas_limit=_TRANSFER_GAS)
    except NodeError as error:
        if not cancel:
            raise Refused(
                f"the call would now fail ({error.said}); `shiftora cancel` frees the nonce"
            ) from None
        # A delegated wallet's code may revert, which takes the nonce just as well.
        quote = Quote(old.gas_limit, old.gas_limit, None)
    worst = require_affordable(snapshot, [quote], cap, step.value)
    new = replace(old, step=step, gas_limit=quote.gas_limit, fee_cap=cap)
    cancels = step == Step(account, 0, b"")
    return Replacement(entry, cancels, old, new, worst, market.warnings(cap, fees))


def _pending_entry(journal: Journal, snapshot: Snapshot) -> JournalEntry:
    mined_nonce = snapshot.nonce - snapshot.unmined
    waiting = [each for each in journal.entries if each.flight.nonce >= mined_nonce]
    if signed := [each for each in waiting if each.flight.newest]:
        return min(signed, key=lambda entry: entry.flight.nonce)
    mined = "; its last one is mined, and the command that sent it gives the verdict"
    raise Refused(
        f"the journal has no pending transaction of {snapshot.account}"
        + (mined if len(waiting) < len(journal.entries) else "")
    )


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
