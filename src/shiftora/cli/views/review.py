"""Reviews as text."""

import time
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from shiftora.cli.views.terminal import facts, side_by_side
from shiftora.evidence.cost import FeeCap, RollupFees, ether, gwei
from shiftora.evidence.review import AnyReview, Prediction, Review
from shiftora.games.game import State
from shiftora.text import plain
from shiftora.workflows import predictions, simulations


def show_boards(console: Console, prediction: Prediction) -> None:
    game, _, before, after = predictions.played(prediction)
    marked = game.draw(after, before if before.round == after.round else None)
    console.print(
        side_by_side(
            (f"before: {_counters(before)}", game.draw(before)),
            (f"after: {_counters(after)}", marked),
        )
    )


def title_of(review: AnyReview) -> str:
    return predictions.title(review) if isinstance(review, Review) else simulations.describe(review)


def show_review(
    console: Console, review: AnyReview, host: str, warnings: Sequence[str] = ()
) -> None:
    console.print(Text(f"Review: {plain(title_of(review))}", style="bold"))
    if isinstance(review, Review):
        show_boards(console, review)
        name, predicted = predictions.game_of(review).contract, []
        warnings = [*predictions.warnings(review), *warnings]
    else:
        name = review.name
        events = [simulations.event_text(review, log) for log in review.events] or ["none"]
        predicted = [
            ("predicted by", f"simulation: {review.caveat}"),
            *(("event", each) for each in events),
        ]
    rows = [
        *predicted,
        ("wallet", f"{review.account}, nonce {review.nonce}"),
        ("network", f"chain {review.chain_id} at {host}, read at block {review.block}"),
        ("contract", f"{name} at {review.contract}"),
        ("code hash", review.runtime_hash),
        ("gas limit", f"{review.gas_limit:,} (estimate {review.gas_estimate:,})"),
        ("fee cap", fee_cap(review.fee_cap)),
        ("other fees", other_fees(review.rollup_fees)),
        ("worst cost", ether(review.worst_cost)),
        ("expires", f"in {max(review.expires_at - int(time.time()), 0):,} s"),
    ]
    if review.unmined:
        waiting = f"{review.unmined} from this wallet; they may change what this write does"
        rows.append(("unmined", waiting))
    rows += [("warning", warning) for warning in warnings]
    console.print(facts((label, plain(value)) for label, value in rows))


def fee_cap(cap: FeeCap) -> str:
    if cap.max_priority_fee_per_gas is None:
        return f"{gwei(cap.max_fee_per_gas)} (legacy gas price)"
    return f"{gwei(cap.max_fee_per_gas)} (tip {gwei(cap.max_priority_fee_per_gas)})"


def other_fees(fees: RollupFees | None) -> str:
    if fees is None:
        return "not checked on this chain"
    return f"L1 data fee {ether(fees.l1_data_fee)}, operator fee {ether(fees.operator_fee)}"


def _counters(state: State) -> str:
    return f"round {state.round}, move {state.moves}" if state.round else "not started"
