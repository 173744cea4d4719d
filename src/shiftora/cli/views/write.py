"""Reviews and their outcomes as text."""

import time

from rich.console import Console
from rich.text import Text

from shiftora.cli.views.boards import side_by_side, sudoku_board, tiles_board
from shiftora.cli.views.terminal import facts, plain
from shiftora.evidence.cost import FeeCap, RollupFees, ether, gwei
from shiftora.evidence.review import GameState, Prediction, Review
from shiftora.workflows import predictions
from shiftora.workflows.verify.outcome import Outcome

_COLOURS = {"matched": "green", "pending": "yellow"}


def show_boards(console: Console, prediction: Prediction) -> None:
    before, after = prediction.before, prediction.after
    same_round = before.round == after.round
    console.print(
        side_by_side(
            (f"before: {_counters(before)}", _board(before, None)),
            (f"after: {_counters(after)}", _board(after, before if same_round else None)),
        )
    )


def show_review(console: Console, review: Review, host: str) -> None:
    console.print(Text(f"Review: {predictions.describe(review)}", style="bold"))
    show_boards(console, review)
    rows = [
        ("wallet", f"{review.account}, nonce {review.nonce}"),
        ("network", f"chain {review.chain_id} at {host}, read at block {review.block}"),
        ("contract", f"{predictions.game_of(review).contract} at {review.contract}"),
        ("code hash", review.runtime_hash),
        ("gas limit", f"{review.gas_limit:,} (estimate {review.gas_estimate:,})"),
        ("fee cap", fee_cap(review.fee_cap)),
        ("other fees", other_fees(review.rollup_fees)),
        ("worst cost", ether(review.worst_cost)),
        ("expires", f"in {max(review.expires_at - int(time.time()), 0)} s"),
    ]
    if review.unmined:
        waiting = f"{review.unmined} from this wallet; the board may change before this write"
        rows.append(("unmined", waiting))
    console.print(facts(rows))


def fee_cap(cap: FeeCap) -> str:
    if cap.max_priority_fee_per_gas is None:
        return f"{gwei(cap.max_fee_per_gas)} (legacy gas price)"
    return f"{gwei(cap.max_fee_per_gas)} (tip {gwei(cap.max_priority_fee_per_gas)})"


def other_fees(fees: RollupFees | None) -> str:
    if fees is None:
        return "not checked on this chain"
    return f"L1 data fee {ether(fees.l1_data_fee)}, operator fee {ether(fees.operator_fee)}"


def verdict_line(verdict: str, reason: str) -> Text:
    return Text.assemble((verdict, f"bold {_COLOURS.get(verdict, 'red')}"), f": {plain(reason)}")


def show_outcome(console: Console, outcome: Outcome) -> None:
    console.print(verdict_line(*outcome.finding))
    console.print(facts(_outcome_rows(outcome)))


def _outcome_rows(outcome: Outcome) -> list[tuple[str, str]]:
    told = outcome.as_json()
    rows = [
        ("action", told["action"]),
        ("transaction", outcome.transaction_hash),
        ("in place of", told["replaces"]),
    ]
    if record := outcome.record:
        game = predictions.game_of(record.claim)
        rows += [
            ("block", f"{told['block']}, {_standing(outcome.confirmations)}"),
            ("gas used", f"{told['gas_used']:,}"),
            ("inclusion", _INCLUSION[told["inclusion"]]),
            ("predicted", predictions.event_text(game, record.claim.event)),
        ]
        if outcome.finding.verdict != "matched":
            rows += [("actual", predictions.event_text(game, log)) for log in record.summary.logs]
    rows += [
        ("altered", plain(f"{each['field']}: {each['reviewed']} reviewed, {each['actual']} sent"))
        for each in told["differences"]
    ]
    board = {True: "has changed since", False: "has not changed since", None: None}
    rows += [("board", board[outcome.board_changed]), ("record", plain(told["record"] or ""))]
    return [(label, value) for label, value in rows if value]


_INCLUSION = {
    "proven": "proven: the transaction and its receipt hash to the block's header",
    "not proven": "inclusion not proven: the receipt rests on the word of the node that gave it",
}


def _standing(confirmations: int | None) -> str:
    if confirmations is None:
        return "but an offline check cannot show that the block is canonical; --rpc checks that"
    return f"canonical, with {confirmations} confirmation{'s' * (confirmations != 1)}"


def _counters(state: GameState) -> str:
    return f"round {state.round}, move {state.moves}" if state.round else "not started"


def _board(state: GameState, before: GameState | None) -> Text:
    board, previous = _digits(state.board), _digits(before.board) if before else None
    if state.givens is None:
        return tiles_board(board, previous)
    return sudoku_board(board, _digits(state.givens), previous)


def _digits(text: str) -> list[int]:
    return list(map(int, text))
