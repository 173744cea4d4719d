"""Verdicts as text."""

from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.text import Text

from shiftora.cli.views.terminal import err, facts, out, plain, print_json
from shiftora.errors import Refused, ShiftoraError
from shiftora.text import plural
from shiftora.workflows import documents, predictions
from shiftora.workflows.verify.outcome import Outcome

_COLOURS = {"matched": "green", "pending": "yellow"}


def report(outcome: Outcome, path: Path | None, as_json: bool, console: Console = out) -> None:
    """Give a verdict, and save its record at `path`. No trouble with the file hides the verdict."""
    try:
        if path and outcome.record is None:
            raise Refused("this outcome has no record")
        if path and outcome.record:
            documents.save(outcome.record, path)
            outcome = replace(outcome, saved_at=path)
    except ShiftoraError as error:
        err.print(plain(f"Nothing was saved at {path}: {error}"))
    if as_json:
        print_json(outcome.as_json())
    else:
        console.print(verdict_line(*outcome.finding))
        console.print(facts(_outcome_rows(outcome)))


def verdict_line(verdict: str, reason: str) -> Text:
    return Text.assemble((verdict, f"bold {_COLOURS.get(verdict, 'red')}"), f": {plain(reason)}")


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
    return f"canonical, with {plural(confirmations, 'confirmation')}"
